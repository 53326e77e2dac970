package sdk

import (
	"cmp"
	"hash/maphash"
	"math"
	"math/bits"
	"slices"
	"strings"

	"github.com/schedbench/schedbench/guests/abi"
)

// Image is a container image on a node.
type Image struct {
	Name ImageName
	Size int64
	// NumNodes is the number of nodes that have it.
	NumNodes int
}

// ImageName is the name of an image, ready to be looked up on many nodes.
// WebAssembly is slow to hash and compare long strings; this does both once.
type ImageName struct {
	hash uint64
	text string
}

// maxImageNames bounds imageNames. Forgetting a name costs only speed.
const maxImageNames = 1 << 14

var (
	imageSeed = maphash.MakeSeed()
	// imageNames makes equal names share their bytes, so that comparing them ends at the address.
	imageNames = map[string]ImageName{}
)

// NewImageName prepares a name. It must not be called from several goroutines at once.
func NewImageName(text string) ImageName {
	name, ok := imageNames[text]
	if !ok {
		if len(imageNames) >= maxImageNames {
			clear(imageNames)
		}
		name = ImageName{maphash.String(imageSeed, text), strings.Clone(text)}
		imageNames[name.text] = name
	}
	return name
}

func (n ImageName) String() string { return n.text }

// imageIndex finds one of a node's images. It fills one line of the CPU's
// cache, and a look-up touches another only if the node is likely to have the image.
//
// A hash's highest byte is its bucket, and 64 buckets make a group.
type imageIndex struct {
	// list is sorted by hash.
	list []Image
	// occupied has a bit for each bucket with an image in it.
	occupied [4]uint64
	// first is the place in the list at which each group starts, or in a huge list an earlier one.
	first [4]uint16
}

func (n ImageName) groupAndBit() (group, bit uint64) { return n.hash >> 62, 1 << (n.hash >> 56 & 63) }

// indexImages sorts images in place.
func indexImages(images []Image) *imageIndex {
	slices.SortFunc(images, func(a, b Image) int { return cmp.Compare(a.Name.hash, b.Name.hash) })
	index := &imageIndex{list: images}
	for place := len(images) - 1; place >= 0; place-- {
		group, bit := images[place].Name.groupAndBit()
		index.occupied[group] |= bit
		index.first[group] = uint16(min(place, math.MaxUint16))
	}
	return index
}

// Image returns the image of that name on the node, or nil.
func (n *NodeInfo) Image(name ImageName) *Image {
	if n.missing&abi.Images != 0 {
		n.fetch(abi.Images)
	}
	index := n.images
	group, bit := name.groupAndBit()
	occupied := index.occupied[group]
	if occupied&bit == 0 {
		return nil
	}
	// Each occupied bucket before the name's has at least one image.
	earliest := int(index.first[group]) + bits.OnesCount64(occupied&(bit-1))
	for i := earliest; i < len(index.list) && index.list[i].Name.hash <= name.hash; i++ {
		if image := &index.list[i]; image.Name.hash == name.hash && image.Name.text == name.text {
			return image
		}
	}
	return nil
}
