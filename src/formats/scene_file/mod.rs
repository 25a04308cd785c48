//! The TOML scene file, as docs/scene-file.md describes it.
//!
//! Every key is checked before any model or picture is read, so a slip of the keyboard is reported at once.

mod assemble;
mod lights;
mod material;
mod mesh;
mod tidy;
mod value;
mod view;

use std::collections::HashSet;
use std::path::Path;
use std::sync::Arc;

use self::mesh::Entry;
use self::value::{Source, Value};
use super::{Loaded, lighting, text};
use crate::scene::{Environment, Image, Material, Texels};
use crate::{Error, Result};

/// Turns the name of a file into its picture.
type Images<'a> = dyn FnMut(Value) -> Result<Arc<Image>> + 'a;

pub(super) fn load(path: &Path) -> Result<Loaded> {
    let text = tidy::tidy(&text::read(path)?);
    let source = Source::new(path, &text);
    let root = Value { source: &source, key: "", toml: &source.parse()? };
    root.allow(&["camera", "render", "environment", "light", "mesh", "materials"])?;

    let mut loaded = Loaded::default();
    let scene = &mut loaded.scene;
    let camera = root.read("camera", view::camera)?;
    (scene.settings, scene.look) = root.read("render", view::render)?.unwrap_or_default();
    scene.lights = root.read("light", |list| list.list(lights::light))?.unwrap_or_default();
    let named = root.read("materials", Value::entries)?.unwrap_or_default();
    let entries = root.read("mesh", |list| list.list(mesh::entry))?.unwrap_or_default();
    let tables = material_tables(&named, &entries)?;

    // A rehearsal with a blank picture checks the keys and finds the files, which are then decoded side by side.
    let blank = Arc::new(Image { width: 1, height: 1, texels: Texels::Bytes(vec![[u8::MAX; 4]]) });
    let mut files = Vec::new();
    surfaces(root, &tables, &mut |name| {
        files.push(name.file()?);
        Ok(blank.clone())
    })?;
    if entries.is_empty() {
        return Err(Error::at_line(path, 1, "there is nothing to render: a scene needs at least one [[mesh]]"));
    }
    let (models, decoded) =
        rayon::join(|| assemble::load_models(&entries, &named, &source.shelf), || source.shelf.pictures(files));
    (scene.materials, scene.environment) = surfaces(root, &tables, &mut |name| match decoded.get(&name.file()?) {
        Some(image) => image.clone().map_err(|fault| name.error(fault)),
        None => Err(name.error("the file moved while the scene was loading")),
    })?;

    let glows = scene.materials.iter().any(|material| material.emission.value != glam::Vec3::ZERO);
    let sets_lighting = glows || scene.environment.is_some() || !scene.lights.is_empty();
    let models_camera = assemble::place(&entries, &named, models?, &mut loaded)?;
    loaded.scene.camera = camera.or(models_camera).unwrap_or_default();
    if !sets_lighting {
        lighting::fill_in(&mut loaded.scene)?;
    }
    Ok(loaded)
}

/// The `named` tables, then those written inside entries. Refuses an entry that asks for any other name.
fn material_tables<'a>(named: &[Value<'a>], entries: &[Entry<'a>]) -> Result<Vec<Value<'a>>> {
    let names: HashSet<&str> = named.iter().map(|table| table.key).collect();
    let mut tables = named.to_vec();
    for material in entries.iter().filter_map(|entry| entry.material) {
        match material.as_text() {
            None => tables.push(material),
            Some(name) if names.contains(name) => {}
            Some(name) => {
                return Err(material.error(value::unknown("material", name, named.iter().map(|table| table.key))));
            }
        }
    }
    Ok(tables)
}

/// Everything that can hold a picture.
fn surfaces(root: Value, tables: &[Value], images: &mut Images) -> Result<(Vec<Material>, Option<Environment>)> {
    let environment = root.read("environment", |table| lights::environment(table, images))?;
    Ok((tables.iter().map(|&table| material::material(table, images)).collect::<Result<_>>()?, environment))
}

/// The cosine and sine of an angle in degrees. Right angles are exact, so that turned walls still meet.
fn cos_sin(degrees: f32) -> [f32; 2] {
    let (sine, cosine) = libm::sincos(f64::from(degrees % 360.0).to_radians());
    [cosine, sine].map(|part| if degrees % 90.0 == 0.0 { part.round() as f32 } else { part as f32 })
}
