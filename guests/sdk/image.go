package sdk

import (
	"hash/maphash"
	"math/bits"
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

// imageTable is an open-addressed hash table of places, from 1, in a node's
// images. Its size is a power of two, and it is at most a quarter full.
type imageTable []uint32

func newImageTable(images []Image) imageTable {
	table := make(imageTable, 4<<bits.Len(uint(len(images))))
	mask := uint64(len(table) - 1)
	for place, image := range images {
		i := image.Name.hash & mask
		for table[i] != 0 {
			i = (i + 1) & mask
		}
		table[i] = uint32(place + 1)
	}
	return table
}

// Image returns the image of that name on the node, or nil.
func (n *NodeInfo) Image(name ImageName) *Image {
	if n.missing&abi.Images != 0 {
		n.fetch(abi.Images)
	}
	mask := uint64(len(n.images) - 1)
	for i := name.hash; ; i++ {
		place := n.images[i&mask]
		if place == 0 {
			return nil
		}
		if image := &n.imageList[place-1]; image.Name.hash == name.hash && image.Name.text == name.text {
			return image
		}
	}
}
