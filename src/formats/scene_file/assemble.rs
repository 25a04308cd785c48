//! Loads what the `[[mesh]]` tables name, and puts it in the scene with the right materials.

use std::collections::{HashMap, HashSet};
use std::path::Path;

use super::mesh::{Entry, Geometry};
use super::value::{Value, unknown};
use crate::Result;
use crate::formats::{Loaded, Shelf, check_room, load_model};
use crate::limits::{MAX_COORDINATE, MAX_TRIANGLES};
use crate::scene::{Camera, Material, Mesh, Scene};

/// A model file, which is read once however often it is placed.
pub(super) struct Model {
    loaded: Loaded,
    uses_left: usize,
}

pub(super) type Models<'a> = HashMap<&'a Path, Model>;

/// Reads each file, without the textures of materials that are about to be replaced.
pub(super) fn load_models<'a>(entries: &'a [Entry], named: &[Value], shelf: &Shelf) -> Result<Models<'a>> {
    let replaced: HashSet<&str> = named.iter().map(|table| table.key).collect();
    let file = |entry: &'a Entry| if let Geometry::File(path) = &entry.geometry { Some(path.as_path()) } else { None };
    let keep_materials: HashSet<_> = entries.iter().filter(|entry| entry.material.is_none()).filter_map(file).collect();
    let (mut models, mut triangles) = (Models::new(), 0);
    for entry in entries {
        triangles += match &entry.geometry {
            Geometry::Ready(mesh) => mesh.triangles.len(),
            Geometry::Sphere { segments } => Mesh::sphere_triangles(*segments),
            Geometry::File(path) => {
                let path = path.as_path();
                if !models.contains_key(path) {
                    let loaded =
                        load_model(path, shelf, &|name| !keep_materials.contains(path) || replaced.contains(name));
                    let loaded = loaded.map_err(|fault| {
                        if fault.line.is_some() {
                            fault
                        } else {
                            entry.table.get("file").unwrap_or(entry.table).error(fault)
                        }
                    })?;
                    models.insert(path, Model { loaded, uses_left: 0 });
                }
                let model = models.get_mut(path).expect("inserted above");
                model.uses_left += 1;
                model.loaded.scene.triangle_count()
            }
        };
        if triangles > MAX_TRIANGLES {
            return Err(entry
                .table
                .error(format!("this mesh takes the scene past the limit of {MAX_TRIANGLES} triangles")));
        }
    }
    entries.last().map_or(Ok(()), |last| check_room(triangles).map_err(|fault| last.table.error(fault)))?;
    Ok(models)
}

/// Adds the entries to a scene whose materials are those of `named`, followed by those written inside entries.
/// Returns the first camera that a model brought.
pub(super) fn place(
    entries: &[Entry],
    named: &[Value],
    mut models: Models,
    into: &mut Loaded,
) -> Result<Option<Camera>> {
    let Loaded { scene, warnings } = into;
    let by_name: HashMap<&str, usize> = named.iter().enumerate().map(|(index, table)| (table.key, index)).collect();
    let (mut inline, mut camera) = (named.len().., None);
    for entry in entries {
        let part = match &entry.geometry {
            Geometry::Ready(mesh) => plain(mesh.clone()),
            Geometry::Sphere { segments } => plain(Mesh::sphere(*segments)),
            Geometry::File(path) => {
                let model = models.get_mut(path.as_path()).expect("every file has been loaded");
                warnings.append(&mut model.loaded.warnings);
                model.uses_left -= 1;
                if model.uses_left == 0 { std::mem::take(&mut model.loaded.scene) } else { model.loaded.scene.clone() }
            }
        };
        let chosen =
            entry.material.and_then(|value| value.as_text().map_or_else(|| inline.next(), |name| Some(by_name[name])));
        let index_of = |material: Material| {
            chosen.or_else(|| by_name.get(material.name.as_str()).copied()).unwrap_or_else(|| {
                scene.materials.push(material);
                scene.materials.len() - 1
            })
        };
        let materials: Vec<usize> = part.materials.into_iter().map(index_of).collect();
        for mut mesh in part.meshes {
            mesh.material = materials[mesh.material];
            if !entry.vertex_colors {
                mesh.colors = Vec::new();
            }
            mesh.transform(entry.transform);
            if mesh.reaches_too_far() {
                return Err(entry
                    .table
                    .error(format!("this mesh reaches past the limit of {MAX_COORDINATE:e} from the origin")));
            }
            scene.meshes.push(mesh);
        }
        for light in part.lights.iter().map(|light| light.transformed(entry.transform)) {
            light.validate().map_err(|fault| entry.table.error(fault))?;
            scene.lights.push(light);
        }
        camera = camera.or(part.camera.eye.map(|_| part.camera.transformed(entry.transform)));
    }

    let used: HashSet<usize> = scene.meshes.iter().map(|mesh| mesh.material).collect();
    let theirs = || scene.materials[inline.start..].iter().map(|material| material.name.as_str());
    for (count, (_, table)) in named.iter().enumerate().filter(|(index, _)| !used.contains(index)).enumerate() {
        // Searching for a likely misspelling takes a pass over every name, so only the first few get one.
        let names = theirs().filter(|name| !name.is_empty()).take(if count < 10 { usize::MAX } else { 0 });
        warnings.push(table.error(format!("no mesh uses this table: {}", unknown("material", table.key, names))));
    }
    Ok(camera)
}

fn plain(mesh: Mesh) -> Scene {
    Scene { meshes: vec![mesh], materials: vec![Material::default()], ..Scene::default() }
}
