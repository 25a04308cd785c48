//! Decodes the images that materials use, in parallel, and lays them out as samplers and transforms say.

use std::collections::{BTreeSet, HashMap};
use std::path::Path;
use std::sync::Arc;

use glam::{Affine2, Vec2};
use rayon::prelude::*;

use super::data::{Document, Resource};
use super::fault::{Checked, Fault, fault, with};
use super::schema::{self, Root, TextureUse, Whole};
use crate::formats::images;
use crate::scene::{Image, Texture, Wrap};

const NEAREST: usize = 9728;
const CLAMP_TO_EDGE: usize = 33071;
const MIRRORED_REPEAT: usize = 33648;

pub(super) struct Textures<'a> {
    root: &'a Root,
    images: HashMap<usize, Arc<Image>>,
}

impl<'a> Textures<'a> {
    /// An image that is missing or broken adds a warning.
    pub fn decode(
        document: &Document<'a>,
        uses: impl Iterator<Item = &'a TextureUse>,
        warnings: &mut Vec<Fault>,
    ) -> Self {
        let root = document.root;
        let mut wanted = BTreeSet::new();
        for Whole(index) in BTreeSet::from_iter(uses.map(|used| used.index)) {
            match root.textures.get(index).map(source) {
                Some(None) => warnings.push(fault("it has no image of a kind that can be read").at("textures", index)),
                image => wanted.extend(image.flatten()),
            }
        }
        let mut resources = HashMap::<Resource, Vec<usize>>::new();
        for index in wanted.into_iter().filter(|index| index.0 < root.images.len()) {
            let resource = with("images", &root.images, index, |image| match (&image.uri, image.buffer_view) {
                (_, Some(view)) => Ok(Resource::Bytes(document.view(view)?.0.into())),
                (Some(uri), None) => document.resolve(uri),
                (None, None) => Err(fault("it has neither a uri nor a bufferView")),
            });
            match resource {
                Ok(resource) => resources.entry(resource).or_default().push(index.0),
                Err(fault) => warnings.push(fault),
            }
        }
        let decode = |resource: &Resource| match resource {
            Resource::File(path) => document.shelf.picture(path).map_err(fault),
            Resource::Bytes(bytes) => {
                images::decode_image(bytes, Path::new("")).map(Arc::new).map_err(|error| fault(error.message))
            }
        };
        let mut decoded: Vec<_> = resources.iter().par_bridge().map(|(from, users)| (users, decode(from))).collect();
        decoded.sort_by_key(|(users, _)| users[0]);
        let mut images = HashMap::new();
        for (users, image) in decoded {
            match image {
                Ok(image) => images.extend(users.iter().map(|&index| (index, image.clone()))),
                Err(fault) => warnings.push(fault.at("images", users[0])),
            }
        }
        Self { root, images }
    }

    /// Gives `None` where there is no texture, or its image could not be read.
    pub fn get(&self, used: &Option<TextureUse>) -> Checked<Option<Texture>> {
        let Some(used) = used else { return Ok(None) };
        with("textures", &self.root.textures, used.index, |texture| {
            let Some(source) = source(texture) else { return Ok(None) };
            let image = with("images", &self.root.images, source, |_| Ok(self.images.get(&source.0)))?;
            let usual = schema::Sampler::default();
            let sampler =
                texture.sampler.map_or(Ok(&usual), |index| with("samplers", &self.root.samplers, index, Ok))?;
            Ok(image.map(|image| Texture {
                image: image.clone(),
                transform: transform(&used.extensions.transform),
                wrap: [sampler.wrap_s, sampler.wrap_t].map(|Whole(code)| match code {
                    CLAMP_TO_EDGE => Wrap::Clamp,
                    MIRRORED_REPEAT => Wrap::Mirror,
                    _ => Wrap::Repeat,
                }),
                nearest: sampler.mag_filter.0 == NEAREST,
                second_uvs: used.uv_set() != 0,
            }))
        })
    }
}

impl TextureUse {
    pub(super) fn uv_set(&self) -> usize {
        self.extensions.transform.tex_coord.unwrap_or(self.tex_coord).0
    }
}

fn source(texture: &schema::Texture) -> Option<Whole> {
    texture.source.or(texture.extensions.webp.source)
}

/// The transform works on glTF's coordinates, whose `v` runs downward, so ours are flipped there and back.
fn transform(json: &schema::TextureTransform) -> Affine2 {
    let flip = Affine2::from_cols(Vec2::X, Vec2::NEG_Y, Vec2::Y);
    let ((sine, cosine), [across, down]) = (libm::sincosf(json.rotation), json.scale.unwrap_or([1.0; 2]));
    flip * Affine2::from_cols(across * Vec2::new(cosine, -sine), down * Vec2::new(sine, cosine), json.offset.into())
        * flip
}
