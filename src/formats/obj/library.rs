//! Reads an MTL file. Each material goes to `tobj` alone and tidied, so that a bad line costs only itself.

use std::collections::HashMap;
use std::fmt::Write;
use std::path::{Path, PathBuf};

use super::conventions::DARK;
use super::statements::{self, Statement};
use crate::formats::numbers::{self, Rows};
use crate::formats::text::excerpt;
use crate::{Error, Result};

const COLOR_KEYS: [&str; 5] = ["Ka", "Kd", "Ks", "Ke", "Tf"];
const NUMBER_KEYS: [&str; 7] = ["Ns", "Ni", "d", "Tr", "Pr", "Pm", "illum"];

/// The key of each kind of map, then its other spellings.
const MAP_KEYS: [&[&str]; 7] = [
    &["map_Kd"],
    &["map_Ke", "map_emissive"],
    &["map_d", "map_opacity"],
    &["map_Pr"],
    &["map_Pm"],
    &["bump", "map_bump"],
    &["norm", "map_norm", "map_normal", "map_Kn"],
];

/// One MTL file.
#[derive(Default)]
pub struct Library {
    pub path: PathBuf,
    pub definitions: Vec<Definition>,
    /// The index of the last definition of each name, and of each [`loose_name`].
    pub exact: HashMap<Vec<u8>, usize>,
    pub loose: HashMap<String, usize>,
    /// Blender gives several keys a meaning of its own, and signs its files.
    pub from_blender: bool,
    /// Whether plain coloured materials have the same `illum` as all the rest, so that it says nothing.
    pub same_illum: bool,
    /// Whether all have `d 0`, from an exporter that mistakes `d` for `Tr`.
    pub all_dissolved: bool,
}

/// One `newmtl` and what follows it.
pub struct Definition {
    name: Vec<u8>,
    pub values: tobj::Material,
    /// The key and line of each map.
    pub maps: Vec<(&'static str, usize)>,
    /// Lines that could not be read.
    pub faults: Vec<Error>,
    clean: String,
}

impl Library {
    pub fn read(path: &Path) -> Result<Self> {
        let mut library = Self { path: path.into(), ..Self::default() };
        let mut rows = Rows::default();
        statements::each(path, |statement| {
            match (statement.keyword, library.definitions.last_mut()) {
                (b"#", None) => library.from_blender |= statement.rest.starts_with(b"Blender"),
                (b"newmtl", _) => library.definitions.push(Definition::new(statement.rest)),
                (_, Some(definition)) => {
                    if let Err(fault) = definition.read(statement, &mut rows, library.from_blender) {
                        definition.faults.push(Error::at_line(path, statement.line, fault + "; the line is left out"));
                    }
                }
                (_, None) => {}
            }
            Ok(())
        })?;
        for (at, definition) in library.definitions.iter_mut().enumerate() {
            library.exact.insert(definition.name.clone(), at);
            library.loose.insert(loose_name(&definition.name), at);
            let parsed = tobj::load_mtl_buf(&mut std::mem::take(&mut definition.clean).as_bytes());
            definition.values = parsed.map_err(|error| Error::in_file(path, error))?.0.pop().unwrap_or_default();
        }
        let all = || library.definitions.iter().map(|definition| &definition.values);
        let first = all().next().ok_or_else(|| Error::in_file(path, "the library defines no material"))?;
        let is_colored = |values: &tobj::Material| {
            values.diffuse_texture.is_some()
                || values.diffuse.is_some_and(|color| color.iter().any(|&value| value >= DARK))
        };
        library.same_illum = all().count() > 1
            && all().any(is_colored)
            && all().all(|values| values.illumination_model == first.illumination_model);
        library.all_dissolved = all().all(|values| values.dissolve == Some(0.0));
        Ok(library)
    }
}

impl Definition {
    fn new(name: &[u8]) -> Self {
        let clean = "newmtl material\n".into();
        Self { name: name.into(), values: tobj::Material::default(), maps: Vec::new(), faults: Vec::new(), clean }
    }

    fn read(&mut self, statement: Statement, rows: &mut Rows, from_blender: bool) -> Result<(), String> {
        let keyword: &[u8] = match statement.keyword {
            b"map_ns" if from_blender => b"map_pr",
            b"map_refl" | b"refl" if from_blender => b"map_pm",
            b"kt" => b"tf",
            keyword => keyword,
        };
        let is_meant = |key: &&str| key.as_bytes().eq_ignore_ascii_case(keyword);
        let mut values = |counts| -> Result<Vec<f32>, String> {
            let (row, _) = rows.tidy(statement.rest.strip_prefix(b"-halo ").unwrap_or(statement.rest), counts)?;
            let finite = |word| numbers::parse(word).ok().map(|value| value as f32).filter(|value| value.is_finite());
            let values: Option<_> = numbers::words(&row).map(finite).collect();
            values.ok_or_else(|| format!("expected finite numbers, found {}", excerpt(statement.rest)))
        };

        let (key, value) = if let Some(key) = COLOR_KEYS.into_iter().find(is_meant) {
            let values = values(&[3, 1, 4])?;
            let [red, green, blue] = *values.first_chunk().unwrap_or(&[values[0]; 3]);
            (key, format!("{red} {green} {blue}"))
        } else if let Some(key) = NUMBER_KEYS.into_iter().find(is_meant) {
            let value = values(&[1, 3])?[0];
            (key, if key == "illum" { (value as u8).to_string() } else { value.to_string() })
        } else if let Some(&[key, ..]) = MAP_KEYS.into_iter().find(|spellings| spellings.iter().any(is_meant)) {
            let text = String::from_utf8_lossy(statement.rest);
            // Exporters write the key with no file, or with a lone dot, for a slot that is empty.
            if matches!(statements::without_comment(text.trim()), "" | ".") {
                return Ok(());
            }
            self.maps.retain(|&(earlier, _)| earlier != key);
            self.maps.push((key, statement.line));
            (key, text.into_owned())
        } else {
            return Ok(());
        };
        writeln!(self.clean, "{key} {value}").map_err(|error| error.to_string())
    }

    /// The options and file name that follow the key of a map.
    pub fn map(&self, key: &str) -> &str {
        let text = match key {
            "map_Kd" => self.values.diffuse_texture.as_ref(),
            "map_d" => self.values.dissolve_texture.as_ref(),
            "bump" => self.values.normal_texture.as_ref(),
            _ => self.values.unknown_param.get(key),
        };
        text.map_or("", String::as_str)
    }
}

/// A name without comment, quotes or case, and with the blanks that exporters turn into `_` so turned.
pub fn loose_name(name: &[u8]) -> String {
    let name = String::from_utf8_lossy(name).to_lowercase();
    let starts_comment = |&at: &usize| at > 0 && !name[at + 1..].starts_with(|next: char| next.is_ascii_digit());
    let end = name.match_indices('#').map(|(at, _)| at).find(starts_comment).unwrap_or(name.len());
    name[..end].trim().trim_matches('"').split_whitespace().collect::<Vec<_>>().join("_")
}
