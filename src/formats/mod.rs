//! Reading scenes and writing pictures.

mod gltf;
pub mod images;
mod lighting;
pub mod locate;
mod numbers;
mod obj;
mod output;
mod ply;
mod polygon;
pub mod rays;
mod scene_file;
mod shelf;
mod tangents;
pub mod text;

use std::path::Path;

pub(crate) use output::srgb_to_linear;
pub use output::{Output, check_pass_paths, check_picture_path, read_picture, write_picture};
use rayon::prelude::*;
use shelf::Shelf;

use crate::geometry::Aabb;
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
/// A model whose own lights are too few to see it by gets the neutral sky, or a light at its camera.
pub fn load(path: impl AsRef<Path>) -> Result<Loaded> {
    let path = path.as_ref();
    let mut loaded = if extension(path) == "toml" {
        scene_file::load(path)?
    } else {
        let mut loaded = load_model(path, &Shelf::default(), &|_| false)?;
        lighting::fill_in(&mut loaded.scene)?;
        lighting::add_headlight(&mut loaded.scene)?;
        loaded.warnings.extend(coarseness(&loaded.scene).map(|message| Error::in_file(path, message)));
        loaded
    };
    let Scene { meshes, materials, .. } = &mut loaded.scene;
    meshes.par_iter_mut().for_each(|mesh| tangents::generate(mesh, &materials[mesh.material]));
    Ok(loaded)
}

/// Reads a model. Materials whose names are about to be `replaced` load no textures.
fn load_model(path: &Path, shelf: &Shelf, replaced: &dyn Fn(&str) -> bool) -> Result<Loaded> {
    match extension(path).as_str() {
        "obj" => obj::load(path, shelf, replaced),
        "gltf" | "glb" => gltf::load(path, shelf, replaced),
        "ply" => ply::load(path, shelf),
        _ => {
            locate::open(path)?;
            Err(Error::in_file(path, "the name of a scene must end in .toml, .obj, .gltf, .glb or .ply"))
        }
    }
}

/// Says so if a model lies so far out for its size, as one in map coordinates does, that rounding shows.
fn coarseness(scene: &Scene) -> Option<String> {
    let points = scene.meshes.iter().flat_map(|mesh| &mesh.positions).filter(|point| point.is_finite());
    let bounds = points.map(|&point| Aabb::point(point)).fold(Aabb::EMPTY, Aabb::union);
    let (size, step) = (bounds.size().max_element(), bounds.reach().next_up() - bounds.reach());
    (size < 1000.0 * step).then(|| {
        let advice = "export it nearer the origin";
        format!(
            "the model is {size} across, but so far out that its coordinates are rounded to steps of {step}; {advice}"
        )
    })
}

/// Refuses triangles that a small file asks for and that memory cannot hold, before the allocator aborts over them.
fn check_room(triangles: usize) -> Result<(), String> {
    // The triangles and their tree alone.
    const LEAST_BYTES: usize = 100;
    let room = bytemuck::try_zeroed_vec::<u8>(triangles * LEAST_BYTES).map(std::hint::black_box);
    room.map(drop).map_err(|()| format!("there is not enough memory for {triangles} triangles"))
}

fn extension(path: &Path) -> String {
    path.extension().unwrap_or_default().to_string_lossy().to_ascii_lowercase()
}
