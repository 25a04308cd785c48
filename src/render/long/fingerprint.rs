//! Tells whether two renders make the same samples, and if not, what differs.
//!
//! It looks at the loaded scene, so files may move and be renamed, but no texel may change. Structs are taken apart
//! without `..`, so that a new field cannot be forgotten.

use std::collections::{BTreeMap, HashMap};
use std::path::Path;
use std::sync::Arc;

use bytemuck::Pod;
use serde::{Deserialize, Serialize};

use crate::probe::PathId;
use crate::render::{Renderer, Sample};
use crate::scene::{
    Camera, ColorInput, Crop, Environment, Image, Light, Material, Mesh, Projection, Relief, ScalarInput, Scene,
    Settings, Texels, Texture,
};
use crate::{Error, Result};

/// Names the samples that this release makes. Raise it in any release that changes a sample of any scene.
///
/// A checkpoint with another number is not resumed, and parts with different numbers are not merged with each other.
/// It is apart from the version of the file format, so [`merge`](super::merge()) still develops old files.
pub const INTEGRATOR_VERSION: u32 = 1;

/// A hash of this many paths stands guard behind the version number and the leaf test's name, which can both stay the
/// same while the code changes.
const TRIAL_PATHS: u32 = 256;
const TRIAL: &str = "the light found by trial paths";

/// A short text for each thing that decides a sample: its value, or `#` and a hash.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Fingerprint(BTreeMap<String, String>);

impl Fingerprint {
    pub fn new(scene: &Scene, renderer: &Renderer, plugin: Option<&Path>) -> Result<Self> {
        let Scene { meshes, materials, lights, environment, camera: _, settings: _, look: _ } = scene;
        let Settings { width, height, samples: _, max_bounces, seed, filter, clamp, transparent, crop, passes: _ } =
            renderer.settings;
        let or_none = |text: Option<String>| text.unwrap_or_else(|| "none".into());
        let (leaf, passes) = (&renderer.tracer.engine().leaf, renderer.layout.pass_names());
        let culling = if leaf.culls_back_faces() { ", culling back faces" } else { "" };
        let (geometry, textures) =
            rayon::join(|| hash(meshes, Digest::mesh), || hash(materials.iter().flat_map(images), Digest::image));
        let plugin = plugin.map(|path| std::fs::read(path).map_err(|cause| Error::in_file(path, cause))).transpose()?;
        let entries = [
            ("integrator version", INTEGRATOR_VERSION.to_string()),
            ("geometry", geometry),
            ("textures", textures),
            ("materials", hash(materials, Digest::material)),
            ("lights", hash(lights, Digest::light)),
            ("sky", hash(environment, Digest::sky)),
            ("camera", hash([&renderer.camera], Digest::camera)),
            ("leaf test", format!("{}{culling}", leaf.name())),
            ("plug-in", hash(plugin, |digest, bytes| digest.list(&bytes))),
            ("size", format!("{width}x{height}")),
            ("crop", or_none(crop.map(|Crop { x, y, width, height }| format!("{x},{y},{width},{height}")))),
            ("max bounces", or_none(max_bounces.map(|most| most.to_string()))),
            ("seed", seed.to_string()),
            ("filter", filter.name().into()),
            ("clamp", or_none(clamp.map(|clamp| clamp.to_string()))),
            ("transparent", transparent.to_string()),
            ("passes", or_none((!passes.is_empty()).then(|| passes.join(",")))),
            (TRIAL, hash(trial(renderer), |digest, sample| digest.add(sample.radiance.to_array()))),
        ];
        Ok(Self(entries.into_iter().map(|(name, value)| (name.into(), value)).collect()))
    }

    /// What differs from `expected`, each in words such as "seed (1, not 0)".
    pub fn differences(&self, expected: &Self) -> Vec<String> {
        let only_expected = expected.0.keys().filter(|name| !self.0.contains_key(*name));
        let mut names: Vec<&String> =
            self.0.keys().chain(only_expected).filter(|name| self.0.get(*name) != expected.0.get(*name)).collect();
        if names.len() > 1 {
            // It only follows from the others.
            names.retain(|name| *name != TRIAL);
        }
        let describe = |name: &String| match (self.0.get(name), expected.0.get(name)) {
            (Some(found), Some(expected)) if !found.starts_with('#') => format!("{name} ({found}, not {expected})"),
            _ => name.clone(),
        };
        names.into_iter().map(describe).collect()
    }
}

fn images(material: &Material) -> impl Iterator<Item = &Arc<Image>> {
    material.textures().map(|texture| &texture.image)
}

/// The samples of a grid of pixels.
fn trial(renderer: &Renderer) -> Vec<Sample> {
    let (Crop { x, y, width, height }, side) = (renderer.region(), TRIAL_PATHS.isqrt());
    let path = |sample| PathId { x: x + sample % side * width / side, y: y + sample / side * height / side, sample };
    renderer.trace_paths(&(0..TRIAL_PATHS).map(path).collect::<Vec<_>>(), None)
}

fn hash<T>(items: impl IntoIterator<Item = T>, add: impl Fn(&mut Digest, T)) -> String {
    let mut digest = Digest::default();
    items.into_iter().for_each(|item| add(&mut digest, item));
    format!("#{}", &digest.hasher.finalize().to_hex()[..32])
}

#[derive(Default)]
struct Digest {
    hasher: blake3::Hasher,
    /// Many materials may share one large picture.
    images: HashMap<*const Image, blake3::Hash>,
}

impl Digest {
    /// The length goes first, so that no value can pass for part of its neighbour.
    fn list<T: Pod>(&mut self, values: &[T]) {
        self.hasher.update(&(values.len() as u64).to_le_bytes()).update(bytemuck::cast_slice(values));
    }

    fn add(&mut self, value: impl Pod) {
        self.list(&[value]);
    }

    fn mesh(&mut self, mesh: &Mesh) {
        let Mesh { positions, normals, uvs, second_uvs, colors, tangents, triangles, material } = mesh;
        self.list(positions);
        self.list(normals);
        self.list(uvs);
        self.list(second_uvs);
        self.list(colors);
        self.list(tangents);
        self.list(triangles);
        self.add(*material as u64);
    }

    fn image(&mut self, image: &Arc<Image>) {
        let Image { width, height, texels } = &**image;
        let bytes: &[u8] = match texels {
            Texels::Bytes(texels) => bytemuck::cast_slice(texels),
            Texels::Words(texels) => bytemuck::cast_slice(texels),
            Texels::Floats(texels) => bytemuck::cast_slice(texels),
        };
        let hash = *self.images.entry(Arc::as_ptr(image)).or_insert_with(|| blake3::hash(bytes));
        self.add([*width, *height]);
        self.add(*hash.as_bytes());
    }

    /// All but the image, which has an entry of its own.
    fn texture(&mut self, texture: Option<&Texture>) {
        self.add(u8::from(texture.is_some()));
        if let Some(&Texture { image: _, transform, wrap, nearest, second_uvs }) = texture {
            self.add(transform.to_cols_array());
            self.add([wrap[0] as u8, wrap[1] as u8, nearest.into(), second_uvs.into()]);
        }
    }

    fn material(&mut self, material: &Material) {
        let Material {
            name: _,
            model,
            color,
            roughness,
            metallic,
            transmission,
            ior,
            thin,
            emission,
            one_sided,
            opacity,
            cutoff,
            hide_back,
            cut_away,
            relief,
        } = material;
        self.add([*model as u8, (*thin).into(), (*one_sided).into(), (*hide_back).into(), (*cut_away).into()]);
        self.add(*ior);
        self.list(cutoff.as_slice());
        for ColorInput { value, texture } in [color, emission] {
            self.add(*value);
            self.texture(texture.as_ref());
        }
        for ScalarInput { value, texture } in [roughness, metallic, transmission, opacity] {
            self.add(*value);
            self.texture(texture.as_ref().map(|(texture, _)| texture));
            self.list(texture.as_ref().map(|(_, channel)| *channel as u8).as_slice());
        }
        let (texture, kind_and_size) = match relief {
            None => (None, [0.0; 2]),
            Some(Relief::Normals { texture, strength }) => (Some(texture), [1.0, *strength]),
            Some(Relief::Bump { texture, height }) => (Some(texture), [2.0, *height]),
        };
        self.texture(texture);
        self.add(kind_and_size);
    }

    /// The lengths of its two lists tell the kinds apart.
    fn light(&mut self, light: &Light) {
        let (vectors, angles) = match *light {
            Light::Sun { direction, irradiance, angle } => (vec![direction, irradiance], vec![angle]),
            Light::Point { position, intensity } => (vec![position, intensity], vec![]),
            Light::Spot { position, direction, intensity, inner_angle, outer_angle } => {
                (vec![position, direction, intensity], vec![inner_angle, outer_angle])
            }
        };
        self.list(&vectors);
        self.list(&angles);
    }

    fn sky(&mut self, Environment { color, image, rotation }: &Environment) {
        self.add(color.extend(*rotation));
        image.iter().for_each(|image| self.image(image));
    }

    fn camera(&mut self, &Camera { eye, target, up, projection, aperture, focus_distance }: &Camera) {
        let (fov, height) = match projection {
            Projection::Perspective { fov } => (Some(fov), None),
            Projection::Orthographic { height } => (None, height),
        };
        [eye, target, Some(up)].iter().for_each(|vector| self.list(vector.as_slice()));
        [fov, height, Some(aperture), focus_distance].iter().for_each(|number| self.list(number.as_slice()));
    }
}
