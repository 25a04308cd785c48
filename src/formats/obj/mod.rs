//! Wavefront OBJ and MTL files, as exporters and people write them.
//!
//! `tobj` is right on clean files and silent or lost on the rest, so a filter stands before it. The filter checks each
//! line while it still knows the line's number, and passes on a clean copy. `tobj`, the slowest step, has one of rayon's
//! threads to itself, while the others go on to the materials and their textures.

mod colors;
mod conventions;
mod corners;
mod filter;
mod library;
mod maps;
mod materials;
mod meshes;
mod statements;

use std::io::{BufReader, Cursor, Read};
use std::path::Path;
use std::sync::mpsc::{Receiver, channel};

use glam::Vec3;
pub(super) use library::Library;

use super::numbers::{self, Rows};
use super::{Loaded, Shelf, lighting};
use crate::limits::MAX_COORDINATE;
use crate::scene::{Mesh, is_too_far};
use crate::{Error, Result, Scene};

/// Reads an OBJ file, with its libraries and textures. Triangles keep the order of the file.
///
/// Every `usemtl` name becomes a material, defined or not. Those for which `replaced` is true are left grey, so they
/// cost no textures and raise no warnings.
pub(super) fn load(path: &Path, shelf: &Shelf, replaced: &dyn Fn(&str) -> bool) -> Result<Loaded> {
    let (mut warnings, mut parsed) = (Vec::new(), Ok(Vec::new()));
    // The channel has no bound, because with no thread free `tobj` starts only when the filter has ended.
    let (sender, blocks) = channel();
    let (outline, (materials, chosen)) = rayon::in_place_scope(|scope| {
        scope.spawn(|_| {
            let options = tobj::LoadOptions { single_index: true, ..Default::default() };
            let mut text = BufReader::new(Received { blocks, block: Cursor::default() });
            parsed = tobj::load_obj_buf(&mut text, &options, |_| Ok(Default::default())).map(|(models, _)| models);
        });
        let outline = filter::run(path, sender, &mut warnings)?;
        let resolved = materials::resolve(path, shelf, &outline, replaced, &mut warnings);
        Ok((outline, resolved))
    })?;
    let models = parsed.map_err(|error| Error::in_file(path, error))?;
    let meshes = meshes::assemble(models, outline, &materials, &chosen);
    if meshes.iter().any(Mesh::reaches_too_far) {
        refuse_far_vertex(path)?;
    }
    let mut scene = Scene { meshes, materials, ..Scene::default() };
    lighting::mount_lamps(&mut scene)?;
    Ok(Loaded { scene, warnings })
}

/// Reads the file again for the line of a vertex past the limit. The filter does not work out what numbers are worth.
fn refuse_far_vertex(path: &Path) -> Result<()> {
    let mut rows = Rows::default();
    statements::each(path, |statement| {
        if statement.keyword == b"v" {
            let (row, _) = rows.tidy(statement.rest, filter::VERTEX_NUMBERS)?;
            let values: Vec<f32> = numbers::words(&row).flat_map(numbers::parse).map(|value| value as f32).collect();
            if is_too_far(&Vec3::from_slice(&values)) {
                return Err(format!("a coordinate is past the limit of ±{MAX_COORDINATE:e}"));
            }
        }
        Ok(())
    })
}

/// The filter's blocks, read as one text.
struct Received {
    blocks: Receiver<Vec<u8>>,
    block: Cursor<Vec<u8>>,
}

impl Read for Received {
    fn read(&mut self, buffer: &mut [u8]) -> std::io::Result<usize> {
        if self.block.position() == self.block.get_ref().len() as u64 {
            self.block = Cursor::new(self.blocks.iter().find(|block| !block.is_empty()).unwrap_or_default());
        }
        self.block.read(buffer)
    }
}
