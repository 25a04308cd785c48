//! Where a glTF file keeps its bytes: in GLB chunks, in `data:` URIs and in files beside it.

use std::borrow::Cow;
use std::collections::HashMap;
use std::path::{Path, PathBuf};

use base64::Engine;
use base64::engine::general_purpose::STANDARD_NO_PAD;

use super::fault::{Checked, fault, with};
use super::schema::{Root, Whole};
use crate::formats::{Shelf, locate, text};

/// The JSON chunk and the binary chunk of a GLB file.
pub(super) fn glb_chunks(file: &[u8]) -> Checked<(&[u8], &[u8])> {
    let cut_short = || fault("the file is cut short");
    let word = |at: usize| Some(u32::from_le_bytes(*file.get(at..)?.first_chunk()?) as usize);
    match word(4).ok_or_else(cut_short)? {
        2 => {}
        version => return Err(fault(format!("this is GLB version {version}, and only version 2 can be read"))),
    }
    let end = word(8).filter(|&length| length <= file.len()).ok_or_else(cut_short)?;
    let (mut json, mut binary, mut at) = (None, None, 12);
    while at + 8 <= end {
        let chunk = word(at).and_then(|length| file[at + 8..].get(..length)).ok_or_else(cut_short)?;
        match &file[at + 4..at + 8] {
            b"JSON" => json = json.or(Some(chunk)),
            b"BIN\0" => binary = binary.or(Some(chunk)),
            _ => {}
        }
        at += 8 + chunk.len();
    }
    Ok((json.ok_or_else(|| fault("it has no JSON chunk"))?, binary.unwrap_or_default()))
}

/// What a URI leads to.
#[derive(Clone, PartialEq, Eq, Hash)]
pub(super) enum Resource<'a> {
    File(PathBuf),
    Bytes(Cow<'a, [u8]>),
}

/// A parsed file and its buffers.
pub(super) struct Document<'a> {
    pub root: &'a Root,
    folder: &'a Path,
    pub shelf: &'a Shelf,
    blobs: Vec<Cow<'a, [u8]>>,
    /// An index into `blobs` for each buffer. One that cannot be read is a fault only once it is needed.
    buffers: Vec<Checked<usize>>,
}

impl<'a> Document<'a> {
    pub fn new(root: &'a Root, folder: &'a Path, shelf: &'a Shelf, binary_chunk: &'a [u8]) -> Self {
        let mut document = Self { root, folder, shelf, blobs: vec![binary_chunk.into()], buffers: Vec::new() };
        let mut files = HashMap::new();
        for buffer in &root.buffers {
            let blob = buffer.uri.as_ref().map_or(Ok(0), |uri| {
                let bytes = match document.resolve(uri)? {
                    Resource::Bytes(bytes) => bytes,
                    Resource::File(path) if files.contains_key(&path) => return Ok(files[&path]),
                    Resource::File(path) => {
                        let bytes = locate::read(&path).map_err(fault)?;
                        files.insert(path, document.blobs.len());
                        bytes.into()
                    }
                };
                document.blobs.push(bytes);
                Ok(document.blobs.len() - 1)
            });
            document.buffers.push(blob);
        }
        document
    }

    /// Never reaches the network: of a web address, only the file's name is looked for.
    pub fn resolve(&self, uri: &str) -> Checked<Resource<'static>> {
        if let Some((kind, data)) = uri.strip_prefix("data:").and_then(|rest| rest.split_once(',')) {
            let bytes = match kind.ends_with(";base64") {
                true => STANDARD_NO_PAD.decode(data.trim_end_matches('=')),
                false => Ok(percent_encoding::percent_decode_str(data).collect()),
            };
            return Ok(Resource::Bytes(
                bytes.map_err(|cause| fault(format!("its data is not base64: {cause}")))?.into(),
            ));
        }
        // Some exporters write a `%` in a file's name as it is.
        let decoded = percent_encoding::percent_decode_str(uri).decode_utf8_lossy();
        let found = [&decoded, uri].into_iter().find_map(|name| self.shelf.finder.find(self.folder, name));
        found.map(Resource::File).ok_or_else(|| fault(format!("cannot find {}", text::excerpt(decoded.as_bytes()))))
    }

    /// The bytes of a buffer view, and its stride, which is 0 if elements are packed.
    pub fn view(&self, index: Whole) -> Checked<(&[u8], usize)> {
        with("bufferViews", &self.root.buffer_views, index, |view| {
            let buffer = &self.blobs[with("buffers", &self.buffers, view.buffer, Clone::clone)?];
            let bytes = buffer.get(view.byte_offset.0..).and_then(|rest| rest.get(..view.byte_length.0));
            let overrun = || fault(format!("it runs past the {} bytes of buffers[{}]", buffer.len(), view.buffer.0));
            Ok((bytes.ok_or_else(overrun)?, view.byte_stride.0))
        })
    }

    pub fn total_bytes(&self) -> usize {
        self.blobs.iter().map(|blob| blob.len()).sum()
    }
}
