//! Binds `usemtl` names to their definitions, and reads the textures of those that are drawn.

use std::cell::LazyCell;
use std::collections::{HashMap, HashSet};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use glam::Vec3;

use super::conventions::Keys;
use super::filter::{Outline, Usage};
use super::library::{Definition, Library, loose_name};
use super::maps::{self, Map};
use super::statements::without_comment;
use crate::Error;
use crate::formats::Shelf;
use crate::formats::text::excerpt;
use crate::scene::Material;

/// How many undefined materials a warning lists.
const NAMES_SHOWN: usize = 8;

/// A library and a definition in it, by their indices.
type Place = (usize, usize);

/// The scene's materials, and which of them each of the outline's usages means.
pub fn resolve(
    path: &Path,
    shelf: &Shelf,
    outline: &Outline,
    replaced: &dyn Fn(&str) -> bool,
    warnings: &mut Vec<Error>,
) -> (Vec<Material>, Vec<usize>) {
    let mut library_faults = Vec::new();
    let (statements, libraries) = read_libraries(path, shelf, outline, &mut library_faults);
    let drawn: HashSet<usize> = outline.runs.iter().map(|run| run.style.usage).collect();

    // Vertex colours are multiplied by the material's, so under them the default is white.
    let plain = if outline.colors.is_empty() { Material::default() } else { Material::diffuse(Vec3::ONE) };
    let (mut materials, mut chosen, mut known) = (Vec::new(), Vec::new(), HashMap::new());
    let (mut wanted, mut undefined, mut any_kept) = (Vec::new(), Vec::new(), false);
    for (at, usage) in outline.usages.iter().enumerate() {
        let name = without_comment(&String::from_utf8_lossy(&usage.name)).to_owned();
        let place = find(usage, &statements, &libraries).filter(|_| !name.is_empty());
        let material = *known.entry((name.clone(), place)).or_insert_with(|| {
            materials.push(Material { name: name.clone(), ..plain.clone() });
            materials.len() - 1
        });
        chosen.push(material);
        if drawn.contains(&at) && !replaced(&name) {
            any_kept = true;
            match place {
                Some(place) => wanted.push((material, place)),
                None if matches!(&*name, "" | "(null)") => {}
                None => undefined.push((usage.line, name)),
            }
        }
    }
    if any_kept && !library_faults.is_empty() {
        warnings.extend(library_faults);
    } else if let Some(&(line, _)) = undefined.first() {
        let mut names: Vec<_> = undefined.iter().take(NAMES_SHOWN).map(|(_, name)| excerpt(name.as_bytes())).collect();
        names.extend((undefined.len() > NAMES_SHOWN).then(|| format!("{} more", undefined.len() - NAMES_SHOWN)));
        warnings.push(Error::at_line(path, line, format!("no library defines the material {}", names.join(" or "))));
    }

    wanted.sort_unstable();
    wanted.dedup();
    let definitions: Vec<_> =
        wanted.iter().map(|&(_, (at, of))| (&*libraries[at], &libraries[at].definitions[of])).collect();
    for ((material, _), keys) in wanted.iter().zip(read_maps(path, shelf, &definitions, warnings)) {
        materials[*material] = keys.material(std::mem::take(&mut materials[*material]));
    }
    (materials, chosen)
}

fn folder_of(path: &Path) -> &Path {
    path.parent().unwrap_or(Path::new(""))
}

/// The libraries, each read once, and the indices of those that each `mtllib` statement names.
fn read_libraries(
    path: &Path,
    shelf: &Shelf,
    outline: &Outline,
    faults: &mut Vec<Error>,
) -> (Vec<Vec<usize>>, Vec<Arc<Library>>) {
    let (mut libraries, mut known) = (Vec::new(), HashMap::<PathBuf, Option<usize>>::new());
    let mut read = |file: PathBuf, faults: &mut Vec<Error>| {
        *known.entry(file).or_insert_with_key(|file| {
            libraries.push(shelf.library(file).map_err(|fault| faults.push(fault)).ok()?);
            Some(libraries.len() - 1)
        })
    };
    // A model that was renamed with its library still names the old one.
    let own_name = path.with_extension("mtl").file_name().unwrap_or_default().to_string_lossy().into_owned();
    let namesake = LazyCell::new(|| shelf.finder.find(folder_of(path), &own_name));
    let mut statements = Vec::new();
    let mut found = HashMap::new();
    for (line, text) in &outline.libraries {
        let files = library_names(text).into_iter().filter_map(|name| {
            *found.entry(name).or_insert_with(|| {
                let file = shelf.finder.find(folder_of(path), name).or_else(|| {
                    let instead =
                        namesake.as_ref().map_or(String::new(), |_| format!("; `{own_name}` is used instead"));
                    faults.push(Error::at_line(path, *line, format!("the library `{name}` was not found{instead}")));
                    namesake.clone()
                });
                read(file?, faults)
            })
        });
        statements.push(files.collect());
    }
    if statements.is_empty() && outline.usages.iter().any(|usage| !usage.name.is_empty()) {
        statements.push(namesake.clone().and_then(|file| read(file, faults)).into_iter().collect());
    }
    (statements, libraries)
}

/// Blanks stand both between names and inside them, so it is `.mtl` that ends a name.
fn library_names(text: &str) -> Vec<&str> {
    let is_separator = |letter: char| letter.is_whitespace() || matches!(letter, '"' | ',' | ';');
    let lower = text.to_ascii_lowercase();
    let ends = lower.match_indices(".mtl").map(|(at, extension)| at + extension.len());
    let ends = ends.filter(|&end| text[end..].chars().next().is_none_or(|next| is_separator(next) || next == '#'));
    let (mut names, mut start) = (Vec::new(), 0);
    for end in ends.chain([text.len()]) {
        let name = without_comment(text[start..end].trim_matches(is_separator));
        if name.is_empty() || start > 0 && name.starts_with('#') {
            break;
        }
        names.push(name);
        start = end;
    }
    names
}

/// The libraries of the latest `mtllib` are searched first: in models that were joined into one file, names often repeat.
fn find(usage: &Usage, statements: &[Vec<usize>], libraries: &[Arc<Library>]) -> Option<Place> {
    let latest = statements.get(usage.libraries_before.saturating_sub(1))?;
    let search = |find: &dyn Fn(&Library) -> Option<&usize>| {
        latest.iter().copied().chain(0..libraries.len()).find_map(|at| Some((at, *find(&libraries[at])?)))
    };
    search(&|library| library.exact.get(&usage.name)).or_else(|| {
        let name = loose_name(&usage.name);
        search(&|library| library.loose.get(&name))
    })
}

/// Decodes all the definitions' maps at once. One that is missing or broken is left out, with a warning.
fn read_maps<'a>(
    path: &Path,
    shelf: &Shelf,
    definitions: &[(&'a Library, &'a Definition)],
    warnings: &mut Vec<Error>,
) -> Vec<Keys<'a>> {
    let (mut keys, mut found, mut reported) = (Vec::new(), Vec::new(), HashSet::new());
    for (at, &(library, definition)) in definitions.iter().enumerate() {
        keys.push(Keys { library, values: &definition.values, maps: HashMap::new() });
        warnings.extend(definition.faults.iter().cloned());
        for &(key, line) in &definition.maps {
            match maps::find(&shelf.finder, definition.map(key), [folder_of(&library.path), folder_of(path)]) {
                Ok((options, file)) => found.push((at, key, options, file)),
                Err(name) if !reported.insert(PathBuf::from(&name)) => {}
                Err(name) => {
                    warnings.push(Error::at_line(&library.path, line, format!("the texture `{name}` was not found")))
                }
            }
        }
    }
    let pictures = shelf.pictures(found.iter().map(|(.., file)| file.clone()));
    for (at, key, options, file) in found {
        match pictures[&file].clone() {
            Ok(image) => {
                let masks_by_alpha = key == "map_d" && shelf.has_alpha(&image);
                keys[at].maps.insert(key, Map { image, options, masks_by_alpha });
            }
            Err(fault) => warnings.extend(reported.insert(file).then_some(fault)),
        }
    }
    keys
}
