//! Reading scenes and writing pictures.

mod gltf;
pub mod images;
mod lighting;
pub mod locate;
mod numbers;
pub mod obj;
mod output;
pub mod ply;
mod polygon;
pub mod rays;
mod scene_file;
mod tangents;
pub mod text;

use std::path::Path;

pub(crate) use output::srgb_to_linear;
pub use output::{Output, check_pass_paths, check_picture_path, read_picture, write_picture};
use rayon::prelude::*;

use crate::scene::Scene;
use crate::{Error, Result};

/// A scene, and what was wrong with its files without being fatal.
#[derive(Clone, Debug, Default)]
pub struct Loaded {
    /// The scene.
    pub scene: Scene,
    /// Missing textures and the like.
    pub warnings: Vec<Error>,
}

/// Reads a scene file (`.toml`) or a model (`.obj`, `.gltf`, `.glb` or `.ply`).
///
/// A model whose own lights are too few to see it by gets the neutral sky.
pub fn load(path: impl AsRef<Path>) -> Result<Loaded> {
    let path = path.as_ref();
    let mut loaded = if extension(path) == "toml" {
        scene_file::load(path)?
    } else {
        let mut loaded = load_model(path, &|_| false)?;
        lighting::fill_in(&mut loaded.scene)?;
        loaded
    };
    let Scene { meshes, materials, .. } = &mut loaded.scene;
    meshes.par_iter_mut().for_each(|mesh| tangents::generate(mesh, &materials[mesh.material]));
    Ok(loaded)
}

/// Reads a model. Materials whose names are about to be `replaced` load no textures.
fn load_model(path: &Path, replaced: &dyn Fn(&str) -> bool) -> Result<Loaded> {
    match extension(path).as_str() {
        "obj" => obj::load(path, replaced),
        "gltf" | "glb" => gltf::load(path, replaced),
        "ply" => ply::load(path),
        _ => {
            locate::open(path)?;
            Err(Error::in_file(path, "the name of a scene must end in .toml, .obj, .gltf, .glb or .ply"))
        }
    }
}

fn extension(path: &Path) -> String {
    path.extension().unwrap_or_default().to_string_lossy().to_ascii_lowercase()
}
