//! What the files of one scene share, so that a folder is listed once, and a library or a picture read once.

use std::collections::{HashMap, HashSet};
use std::hash::Hash;
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, PoisonError};

use rayon::prelude::*;

use super::images::read_image;
use super::locate::Finder;
use super::obj::Library;
use crate::Result;
use crate::scene::Image;

/// Files, or why they could not be read, by their paths.
type Files<T> = HashMap<PathBuf, Result<Arc<T>>>;

#[derive(Default)]
pub(super) struct Shelf {
    pub finder: Finder,
    libraries: Mutex<Files<Library>>,
    pictures: Mutex<Files<Image>>,
    /// By a picture's address, which holding the picture keeps from being used again.
    alphas: Mutex<HashMap<usize, (bool, Arc<Image>)>>,
}

impl Shelf {
    pub fn library(&self, path: &Path) -> Result<Arc<Library>> {
        remember(&self.libraries, identity(path), || Library::read(path).map(Arc::new))
    }

    pub fn picture(&self, path: &Path) -> Result<Arc<Image>> {
        remember(&self.pictures, identity(path), || read_image(path).map(Arc::new))
    }

    /// Reads many pictures in parallel.
    pub fn pictures(&self, paths: impl IntoIterator<Item = PathBuf>) -> Files<Image> {
        let mut distinct = Vec::from_iter(HashSet::<PathBuf>::from_iter(paths));
        // The largest start first, so that no thread is left with one at the end.
        distinct.sort_by_cached_key(|path| std::cmp::Reverse(path.metadata().map_or(0, |metadata| metadata.len())));
        distinct.into_iter().par_bridge().map(|path| (path.clone(), self.picture(&path))).collect()
    }

    pub fn has_alpha(&self, image: &Arc<Image>) -> bool {
        remember(&self.alphas, Arc::as_ptr(image).addr(), || (image.has_alpha(), image.clone())).0
    }
}

/// Models in several folders reach one file by several paths. A link to a library stays apart, as its textures lie beside it.
fn identity(path: &Path) -> PathBuf {
    let folder = path.with_file_name(".").canonicalize().ok();
    folder.zip(path.file_name()).map_or_else(|| path.into(), |(folder, name)| folder.join(name))
}

/// The lock is not held during `make`, which may wait for other threads.
fn remember<K: Hash + Eq, V: Clone>(known: &Mutex<HashMap<K, V>>, key: K, make: impl FnOnce() -> V) -> V {
    let known = || known.lock().unwrap_or_else(PoisonError::into_inner);
    let found = known().get(&key).cloned();
    found.unwrap_or_else(|| {
        let made = make();
        known().entry(key).or_insert(made).clone()
    })
}
