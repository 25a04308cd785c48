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

/// Model sites convert pictures to these formats, and leave the old names in the model.
const PICTURE_EXTENSIONS: [&str; 9] = ["png", "jpg", "jpeg", "tga", "bmp", "gif", "tif", "tiff", "webp"];

/// Pictures that cannot be decoded, so that a converted copy is better even where they exist.
const UNREADABLE_EXTENSIONS: [&str; 2] = ["dds", "psd"];

/// How many leading folders may be kept when a path is tried piece by piece.
const DEEPEST: usize = 16;

/// Finds the files of one scene. It lists a folder once, or a thousand misspelt textures would take a thousand listings.
#[derive(Default)]
pub struct Finder {
    listings: Mutex<HashMap<(PathBuf, bool), Listing>>,
}

/// A folder's entries by their [`loose`] names; `None` where several share one.
type Listing = HashMap<String, Option<OsString>>;

impl Finder {
    /// The file that `written` means, in a file that lies in `folder`.
    ///
    /// The path as written wins. After it come ever shorter tails of it, loosely spelt and with either slash, then its
    /// last part in the usual folders, and then all that again with any picture's extension. A URL or a network share
    /// is never opened; only its tails are tried.
    pub fn find(&self, folder: &Path, written: &str) -> Option<PathBuf> {
        let bare = written.trim().trim_matches(['"', '\'']);
        let (stem, extension) = bare.rsplit_once('.').unwrap_or((bare, ""));
        let is_among = |extensions: &[&str]| extensions.contains(&&*extension.to_lowercase());
        let converted = || PICTURE_EXTENSIONS.iter().find_map(|other| self.search(folder, &format!("{stem}.{other}")));
        let as_written = || self.search(folder, written);
        if is_among(&UNREADABLE_EXTENSIONS) {
            converted().or_else(as_written)
        } else {
            as_written().or_else(|| is_among(&PICTURE_EXTENSIONS).then(converted)?)
        }
    }

    fn search(&self, folder: &Path, written: &str) -> Option<PathBuf> {
        let slashed = written.trim().trim_matches(['"', '\'']).replace('\\', "/");
        let is_share = slashed.starts_with("//");
        let exact = [written, &slashed].into_iter().filter(|_| !is_share).map(|path| folder.join(path));

        let parts: Vec<&str> = slashed.split('/').filter(|part| !matches!(*part, "" | ".")).collect();
        let name = *parts.last()?;
        let from_root = (slashed.starts_with('/') && !is_share).then(|| [&["/"], &parts[..]].concat());
        let tails = (parts.len().saturating_sub(DEEPEST)..parts.len()).map(|start| parts[start..].to_vec());
        let usual = USUAL_FOLDERS.iter().map(|usual| usual.split('/').chain([name]).collect());
        let follow = |parts: Vec<&str>| parts.iter().try_fold(folder.into(), |at: PathBuf, part| self.entry(&at, part));
        exact.chain(from_root.into_iter().chain(tails).chain(usual).filter_map(follow)).find(|path| path.is_file())
    }

    /// The entry of `folder` that is called `name`, or else the only one that is loosely so.
    fn entry(&self, folder: &Path, name: &str) -> Option<PathBuf> {
        let exact = folder.join(name);
        if exact.exists() {
            return Some(exact);
        }
        let garbled = name.contains(char::REPLACEMENT_CHARACTER);
        let list = || {
            let mut listing = Listing::new();
            for name in folder.join(".").read_dir().into_iter().flatten().flatten().map(|entry| entry.file_name()) {
                listing
                    .entry(loose(&name.to_string_lossy(), garbled))
                    .and_modify(|twin| *twin = None)
                    .or_insert(Some(name));
            }
            listing
        };
        let mut listings = self.listings.lock().unwrap_or_else(PoisonError::into_inner);
        let listing = listings.entry((folder.into(), garbled)).or_insert_with(list);
        Some(folder.join(listing.get(&loose(name, garbled))?.as_ref()?))
    }
}

/// A name without letter case, or the marks that exporters put for blanks. Where letters from an old code page were
/// `garbled` in decoding, only their places can be compared.
fn loose(name: &str, garbled: bool) -> String {
    let name = folded(&percent_decode_str(name).decode_utf8_lossy()).replace('_', " ");
    let mut letters =
        Vec::from_iter(name.chars().map(|letter| if garbled && !letter.is_ascii() { '?' } else { letter }));
    letters.dedup_by(|a, b| garbled && *a == '?' && *b == '?');
    String::from_iter(letters)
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
