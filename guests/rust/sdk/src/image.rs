//! A node's container images.

use crate::Symbol;
use crate::codec::decode_fields;

/// A container image on a node.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Image {
    /// One of its names.
    pub name: Symbol,
    /// Its size in bytes.
    pub size: i64,
    /// The number of nodes that have it.
    pub num_nodes: i32,
}

decode_fields!(Image: name, size, num_nodes);

/// A node's images, with an open-addressed hash table of their places, counted from 1.
/// The table's size is a power of two, and it is at most a quarter full.
#[derive(Debug)]
pub struct ImageTable {
    images: Vec<Image>,
    places: Vec<u32>,
}

/// Fibonacci hashing of the name's address. The product's high bits are the well-mixed ones.
fn hash(name: &Symbol) -> usize {
    ((name.address() as u64).wrapping_mul(0x9E37_79B9_7F4A_7C15) >> 40) as usize
}

impl ImageTable {
    pub fn new(images: Vec<Image>) -> ImageTable {
        let mut places = vec![0; (4 * images.len()).next_power_of_two()];
        let mask = places.len() - 1;
        for (place, image) in (1..).zip(&images) {
            let mut i = hash(&image.name) & mask;
            while places[i] != 0 {
                i = (i + 1) & mask;
            }
            places[i] = place;
        }
        ImageTable { images, places }
    }

    pub fn images(&self) -> &[Image] {
        &self.images
    }

    #[inline]
    pub fn find(&self, name: &Symbol) -> Option<&Image> {
        let mut i = hash(name);
        loop {
            let place = self.places[i & (self.places.len() - 1)].checked_sub(1)?;
            let image = &self.images[place as usize];
            if image.name == *name {
                return Some(image);
            }
            i += 1;
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_table_finds_its_images_and_no_others() {
        let name = |i: i64| Symbol::from(&*format!("app:{i}"));
        for count in [0, 1, 4, 3000] {
            let table =
                ImageTable::new((0..count).map(|size| Image { name: name(size), size, num_nodes: 1 }).collect());
            for i in 0..count + 100 {
                assert_eq!(table.find(&name(i)).map(|image| image.size), (i < count).then_some(i));
            }
        }
    }
}
