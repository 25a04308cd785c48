//! Finds the file that another file names, though the name was written on another machine.
//!
//! Only regular files are found or opened: a pipe or a device could keep a reader waiting for ever.

use std::collections::HashMap;
use std::ffi::OsString;
use std::fs::File;
use std::io::{Read, Take};
use std::path::{Path, PathBuf};
use std::sync::{Mutex, PoisonError};

use percent_encoding::percent_decode_str;
use unicode_normalization::UnicodeNormalization;

use crate::{Error, Result};

/// Where archives and exporters keep pictures, seen from the model.
const USUAL_FOLDERS: [&str; 7] = ["textures", "texture", "tex", "maps", "images", "materials", "../textures"];

/// Model sites convert pictures among these formats, and leave the old names in the model.
const PICTURE_EXTENSIONS: [&str; 11] = ["png", "jpg", "jpeg", "tga", "bmp", "gif", "tif", "tiff", "webp", "dds", "psd"];

/// How many leading folders may be kept when a path is tried piece by piece.
const DEEPEST: usize = 16;

/// Finds the files of one model. It lists a folder once, or a thousand misspelt textures would take a thousand listings.
#[derive(Default)]
pub struct Finder {
    listings: Mutex<HashMap<(PathBuf, Spelling), Listing>>,
}

/// A folder's entries by their spelling; `None` where several share one.
type Listing = HashMap<String, Option<OsString>>;

/// What a comparison of names overlooks, beside letter case and the marks that exporters put for blanks.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
struct Spelling {
    any_picture: bool,
    /// Letters from an old code page were lost in decoding, so only their places can be compared.
    garbled: bool,
}

impl Finder {
    /// The file that `written` means, in a file that lies in `folder`.
    ///
    /// The path as written wins. After it come ever shorter tails of it, loosely spelt and with either slash, then its
    /// last part in the usual folders, and then all that again with any picture's extension. A URL or a network share
    /// is never opened; only its tails are tried.
    pub fn find(&self, folder: &Path, written: &str) -> Option<PathBuf> {
        let slashed = written.trim().trim_matches(['"', '\'']).replace('\\', "/");
        if !slashed.starts_with("//") {
            let exact = [written, &slashed].into_iter().map(|path| folder.join(path)).find(|path| path.is_file());
            if exact.is_some() {
                return exact;
            }
        }
        let parts: Vec<&str> = slashed.split('/').filter(|part| !matches!(*part, "" | ".")).collect();
        let name = *parts.last()?;
        let tails = (parts.len().saturating_sub(DEEPEST)..parts.len()).map(|start| parts[start..].to_vec());
        let places = tails.chain(USUAL_FOLDERS.iter().map(|usual| usual.split('/').chain([name]).collect()));
        [false, true].into_iter().find_map(|any_picture| {
            let step = |path: PathBuf, part| self.entry(&path, part, any_picture);
            let follow = |parts: Vec<_>| parts.into_iter().try_fold(folder.into(), step);
            places.clone().filter_map(follow).find(|path| path.is_file())
        })
    }

    /// The entry of `folder` that is called `name`, or else the only one that is spelt alike.
    fn entry(&self, folder: &Path, name: &str, any_picture: bool) -> Option<PathBuf> {
        let exact = folder.join(name);
        if exact.exists() {
            return Some(exact);
        }
        let spelling = Spelling { any_picture, garbled: name.contains(char::REPLACEMENT_CHARACTER) };
        let mut listings = self.listings.lock().unwrap_or_else(PoisonError::into_inner);
        let listing = listings.entry((folder.into(), spelling)).or_insert_with(|| spelling.list(folder));
        Some(folder.join(listing.get(&spelling.of(name))?.as_ref()?))
    }
}

impl Spelling {
    fn of(self, name: &str) -> String {
        let name = folded(&percent_decode_str(name).decode_utf8_lossy()).replace('_', " ");
        let name = match name.rsplit_once('.') {
            Some((stem, end)) if self.any_picture && PICTURE_EXTENSIONS.contains(&end) => format!("{stem}.png"),
            _ => name,
        };
        let mut letters = Vec::from_iter(name.chars().map(|at| if self.garbled && !at.is_ascii() { '?' } else { at }));
        letters.dedup_by(|a, b| self.garbled && *a == '?' && *b == '?');
        String::from_iter(letters)
    }

    fn list(self, folder: &Path) -> Listing {
        let mut listing = Listing::new();
        for name in folder.join(".").read_dir().into_iter().flatten().flatten().map(|entry| entry.file_name()) {
            listing.entry(self.of(&name.to_string_lossy())).and_modify(|twin| *twin = None).or_insert(Some(name));
        }
        listing
    }
}

/// A name in lower case, and with its accents joined to their letters: macOS and its archives keep them apart.
pub(super) fn folded(name: &str) -> String {
    name.to_lowercase().nfc().collect()
}

/// Opens a regular file.
pub fn open(path: &Path) -> Result<Take<File>> {
    let failed = |error| Error::in_file(path, format!("cannot be read: {error}"));
    let metadata = path.metadata().map_err(failed)?;
    if !metadata.is_file() {
        return Err(Error::in_file(path, "is not a regular file"));
    }
    // The kernel's own files look regular and empty, and some of them never end.
    Ok(File::open(path).map_err(failed)?.take(metadata.len()))
}

/// The bytes of a regular file.
pub fn read(path: &Path) -> Result<Vec<u8>> {
    let mut bytes = Vec::new();
    open(path)?.read_to_end(&mut bytes).map_err(|error| Error::in_file(path, error))?;
    Ok(bytes)
}
