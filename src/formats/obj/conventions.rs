//! What an MTL material means to a path tracer.
//!
//! MTL describes Phong shading, and exporters disagree about nearly every key. The rules here are those under
//! "Materials" in docs/obj-and-ply.md.

use std::collections::HashMap;
use std::sync::Arc;

use glam::Vec3;

use super::library::Library;
use super::maps::Map;
use crate::scene::{Channel, ColorInput, Material, Model, ScalarInput};

/// A diffuse colour below this is as good as black.
pub const DARK: f32 = 0.05;

/// One material's keys, with the maps that could be read.
pub struct Keys<'a> {
    pub library: &'a Library,
    pub values: &'a tobj::Material,
    pub maps: HashMap<&'static str, Map>,
}

impl Keys<'_> {
    /// Fills in `plain`, which has the name and the colour to use if none is given.
    pub fn material(&self, plain: Material) -> Material {
        // Without the map that it was to scale, `Ke` would make the whole surface glow.
        let glow = self.emission().filter(|_| !self.values.unknown_param.contains_key("map_Ke"));
        let mut material = Material {
            color: self.color_input("map_Kd", self.diffuse().unwrap_or(plain.color.value), self.diffuse()),
            emission: self.color_input("map_Ke", glow.unwrap_or_default(), self.emission()),
            opacity: self.opacity(),
            relief: ["norm", "bump"].iter().find_map(|&key| Some(self.maps.get(key)?.relief(key == "norm"))),
            ior: self.ior().unwrap_or(plain.ior),
            ..plain
        };
        let has = |key, map| self.number(key).is_some() || self.maps.contains_key(map);
        if self.is_glass() {
            material.model = Model::Glass;
            // Whether a grey `Tf` is the share passed or the share stopped differs from file to file. A hue is sure.
            material.color =
                self.filter().filter(|filter| *filter != Vec3::splat(filter.x)).unwrap_or(Vec3::ONE).into();
            material.opacity = 1.0.into();
            material.roughness = self.scalar_input("Pr", "map_Pr", 0.0);
        } else if self.is_principled() {
            self.read_principled(&mut material);
        } else if has("Pr", "map_Pr") || has("Pm", "map_Pm") {
            material.model = Model::Pbr;
            material.roughness = self.scalar_input("Pr", "map_Pr", self.phong_roughness().unwrap_or(0.5));
            material.metallic = self.scalar_input("Pm", "map_Pm", 0.0);
        } else {
            self.read_phong(&mut material);
        }
        material
    }

    fn read_phong(&self, material: &mut Material) {
        let specular = self.values.specular.map_or(Vec3::ZERO, reflectance);
        let (shine, illum) = (specular.max_element(), self.values.illumination_model);
        // Exporters that put `illum 3` on everything do not mean a room of mirrors.
        let is_mirror = matches!(illum, Some(3 | 5 | 8)) && (self.is_dark() || !self.library.same_illum);
        let roughness = self.phong_roughness().or(is_mirror.then_some(0.0));
        let Some(roughness) = roughness.filter(|_| shine > 0.0 && !matches!(illum, Some(0 | 1))) else { return };
        material.model = Model::Pbr;
        material.roughness = roughness.into();
        // Black plastic has a broad white highlight, and exporters give it a high `Ks` too.
        let gleams = shine > 0.5
            && self.diffuse().is_some()
            && (self.values.shininess >= Some(100.0) || specular.min_element() < 0.8 * shine);
        if self.is_dark() && (is_mirror || gleams) {
            material.model = Model::Metal;
            material.color = specular.into();
        } else if is_mirror && material.color.texture.is_none() {
            material.metallic = (shine / (shine + material.color.value.max_element())).into();
            material.color.value = (material.color.value + specular).min(Vec3::ONE);
        }
    }

    /// Whether Blender wrote this material. An `illum` that it does not write shows that someone edited it since.
    fn is_principled(&self) -> bool {
        self.library.from_blender && matches!(self.values.illumination_model, Some(1..=4 | 6 | 9))
    }

    /// Undoes Blender's export, which keeps roughness in `Ns` and metalness in `Ka`, unless it writes the PBR keys.
    fn read_principled(&self, material: &mut Material) {
        let from_exponent = self.values.shininess.map_or(0.5, |exponent| 1.0 - (exponent.max(0.0) / 1000.0).sqrt());
        let reflects = matches!(self.values.illumination_model, Some(3 | 6));
        let from_ambient = self.values.ambient.filter(|_| reflects).map_or(0.0, |ambient| ambient[0]);
        material.roughness = self.scalar_input("Pr", "map_Pr", from_exponent);
        material.metallic = self.scalar_input("Pm", "map_Pm", from_ambient);
        material.transmission =
            self.filter().filter(|_| self.values.shininess.is_none()).map_or(0.0, |filter| filter.x).into();
        let is_matte =
            self.values.specular == Some([0.0; 3]) && material.metallic.value + material.transmission.value == 0.0;
        material.model = if is_matte { Model::Diffuse } else { Model::Pbr };
    }

    /// Some exporters write `illum` 4 or 7, `Ni` and `Tf 1 1 1` on everything, so glass must show a second sign.
    fn is_glass(&self) -> bool {
        let illum = self.values.illumination_model;
        let refracts = self.ior().is_some() || self.values.optical_density.is_none() && matches!(illum, Some(6 | 7));
        let is_faint = self.dissolve().is_some_and(|dissolve| dissolve <= 0.5);
        let filters = self.partial_filter().is_some() && (self.is_dark() || self.values.dissolve != Some(1.0));
        let is_clear = self.is_dark() && !self.library.same_illum && self.filter() != Some(Vec3::ZERO);
        let is_cut_out = self.is_principled() || self.values.dissolve_texture.is_some();
        matches!(illum, Some(4 | 6 | 7 | 9)) && refracts && !is_cut_out && (is_faint || filters || is_clear)
    }

    fn opacity(&self) -> ScalarInput {
        // Maya writes neither `d` nor `Tr`, and keeps opacity in `Tf`.
        let from_maya = self.partial_filter().filter(|_| self.values.illumination_model == Some(4));
        let means_nothing =
            |&dissolve: &f32| dissolve == 0.0 && (self.library.all_dissolved || self.values.dissolve_texture.is_some());
        let value = self.dissolve().or(from_maya.map(|filter| filter.element_sum() / 3.0));
        let value = value.filter(|value| !means_nothing(value));
        let Some(map) = self.maps.get("map_d") else { return value.unwrap_or(1.0).into() };
        let is_color_map = self.maps.get("map_Kd").is_some_and(|color| Arc::ptr_eq(&color.image, &map.image));
        // A colour map with no alpha is no mask, though exporters name it as one.
        let channel = if map.masks_by_alpha { Some(Channel::Alpha) } else { (!is_color_map).then_some(Channel::Red) };
        ScalarInput { value: factor(value), texture: channel.map(|channel| map.channel(channel)) }
    }

    /// `d`, or else 1 − `Tr`. MeshLab writes `Tr 1` for opaque, and nobody exports what cannot be seen.
    fn dissolve(&self) -> Option<f32> {
        let from_transparency = self.number("Tr").filter(|&share| share < 1.0).map(|share| 1.0 - share);
        self.values.dissolve.or(from_transparency).map(|dissolve| dissolve.clamp(0.0, 1.0))
    }

    /// GGX's alpha for a Phong exponent is √(2 / (Ns + 2)) (Walter et al., 2007). 1000 tops MTL's range: a mirror.
    fn phong_roughness(&self) -> Option<f32> {
        let exponent = self.values.shininess.filter(|&exponent| exponent > 0.0)?;
        Some(if exponent >= 1000.0 { 0.0 } else { (2.0 / (exponent + 2.0)).sqrt().sqrt() })
    }

    fn is_dark(&self) -> bool {
        self.values.diffuse_texture.is_none() && self.diffuse().is_none_or(|color| color.max_element() < DARK)
    }

    fn diffuse(&self) -> Option<Vec3> {
        // Beside a map, black stands for "no colour", whether or not the map was found.
        let is_given = |color: &Vec3| *color != Vec3::ZERO || self.values.diffuse_texture.is_none();
        self.values.diffuse.map(reflectance).filter(is_given)
    }

    fn emission(&self) -> Option<Vec3> {
        self.values.emissive.map(|color| Vec3::from(color).max(Vec3::ZERO)).filter(|&color| color != Vec3::ZERO)
    }

    fn ior(&self) -> Option<f32> {
        self.values.optical_density.filter(|&ior| ior > 1.0)
    }

    fn filter(&self) -> Option<Vec3> {
        let mut values = self.values.unknown_param.get("Tf")?.split(' ').flat_map(str::parse);
        Some(reflectance([values.next()?, values.next()?, values.next()?]))
    }

    /// `Tf`, unless it is the white or black that exporters write when they have nothing to say.
    fn partial_filter(&self) -> Option<Vec3> {
        self.filter().filter(|&filter| filter != Vec3::ONE && filter != Vec3::ZERO)
    }

    fn number(&self, key: &str) -> Option<f32> {
        self.values.unknown_param.get(key)?.parse().ok()
    }

    fn color_input(&self, map: &str, alone: Vec3, given: Option<Vec3>) -> ColorInput {
        let mapped = |map: &Map| ColorInput { value: given.unwrap_or(Vec3::ONE), texture: Some(map.texture()) };
        self.maps.get(map).map_or(alone.into(), mapped)
    }

    fn scalar_input(&self, key: &str, map: &str, default: f32) -> ScalarInput {
        match self.maps.get(map) {
            Some(map) => ScalarInput { value: factor(self.number(key)), texture: Some(map.channel(Channel::Red)) },
            None => self.number(key).unwrap_or(default).clamp(0.0, 1.0).into(),
        }
    }
}

/// What a map is multiplied by. Nobody maps a value in order to multiply it by 0, so that means the map alone.
fn factor(given: Option<f32>) -> f32 {
    given.filter(|&value| value > 0.0).map_or(1.0, |value| value.min(1.0))
}

/// A colour from 0 to 1. People type them from 0 to 255 too.
fn reflectance(color: [f32; 3]) -> Vec3 {
    let color = Vec3::from(color);
    let is_bytes = color.max_element() > 10.0 && color == color.round();
    (if is_bytes { color / 255.0 } else { color }).clamp(Vec3::ZERO, Vec3::ONE)
}
