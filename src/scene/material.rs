//! What surfaces are made of.

use glam::Vec3;

use super::{Channel, Texture};

/// How a surface scatters light.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Model {
    /// Lambert. Uses `color`.
    Diffuse,
    /// GGX with no Fresnel term. Uses `color` and `roughness`.
    Metal,
    /// A Fresnel dielectric whose winding tells inside from outside. Uses `ior`, `roughness`, `thin`, and `color`,
    /// which tints light at each crossing.
    Glass,
    /// glTF 2.0's metallic-roughness model, with transmission. Uses every field.
    Pbr,
}

/// A colour: `value` times the texture, whose 8- and 16-bit texels are sRGB.
#[derive(Clone, Debug, Default)]
pub struct ColorInput {
    /// The colour, or the factor on the texture.
    pub value: Vec3,
    /// Its variation over the surface.
    pub texture: Option<Texture>,
}

/// A number: `value` times one channel of the texture, whose texels are linear.
#[derive(Clone, Debug, Default)]
pub struct ScalarInput {
    /// The number, or the factor on the texture.
    pub value: f32,
    /// Its variation over the surface.
    pub texture: Option<(Texture, Channel)>,
}

impl From<Vec3> for ColorInput {
    fn from(value: Vec3) -> Self {
        Self { value, texture: None }
    }
}

impl From<f32> for ScalarInput {
    fn from(value: f32) -> Self {
        Self { value, texture: None }
    }
}

/// Detail that tilts the shading normal.
#[derive(Clone, Debug)]
pub enum Relief {
    /// A tangent-space normal map: red along +u, green along +v (the OpenGL convention).
    Normals {
        /// The map.
        texture: Texture,
        /// The factor on its red and green parts.
        strength: f32,
    },
    /// A height map, read from the first channel.
    Bump {
        /// The map.
        texture: Texture,
        /// How far white stands above black, as a share of the width that the picture covers on the surface.
        height: f32,
    },
}

/// A surface. Opaque ones reflect on both faces.
#[derive(Clone, Debug)]
pub struct Material {
    /// The name by which a scene file replaces it.
    pub name: String,
    /// How it scatters light.
    pub model: Model,
    /// The base colour, from 0 to 1. A mesh's vertex colours multiply it.
    pub color: ColorInput,
    /// From 0, a mirror finish, to 1. GGX's alpha is its square.
    pub roughness: ScalarInput,
    /// From 0, a dielectric, to 1, a metal.
    pub metallic: ScalarInput,
    /// The share of a dielectric's base that is glass and not diffuse, from 0 to 1.
    pub transmission: ScalarInput,
    /// The index of refraction.
    pub ior: f32,
    /// Whether light passes straight through, as through a bubble, and is not refracted into a solid.
    pub thin: bool,
    /// The radiance that it gives off.
    pub emission: ColorInput,
    /// Whether only the front, where the corners run counter-clockwise, shines.
    pub one_sided: bool,
    /// The chance that a ray notices the surface at all. A mesh's vertex alpha multiplies it.
    pub opacity: ScalarInput,
    /// Makes a cut-out: opaque where `opacity` reaches this value, and absent elsewhere.
    pub cutoff: Option<f32>,
    /// Whether the camera looks through the back face. It still blocks light.
    pub hide_back: bool,
    /// Whether a triangle whose back is in plain sight of the camera is left out, for light too. With `hide_back`, this
    /// is glTF's single-sided material.
    pub cut_away: bool,
    /// A normal map or bump map.
    pub relief: Option<Relief>,
}

impl Default for Material {
    /// Light grey and diffuse.
    fn default() -> Self {
        Self {
            name: String::new(),
            model: Model::Diffuse,
            color: Vec3::splat(0.6).into(),
            roughness: 0.5.into(),
            metallic: 0.0.into(),
            transmission: 0.0.into(),
            ior: 1.5,
            thin: false,
            emission: Vec3::ZERO.into(),
            one_sided: false,
            opacity: 1.0.into(),
            cutoff: None,
            hide_back: false,
            cut_away: false,
            relief: None,
        }
    }
}

impl Material {
    /// A matte surface.
    pub fn diffuse(color: Vec3) -> Self {
        Self { color: color.into(), ..Self::default() }
    }

    /// A metal.
    pub fn metal(color: Vec3, roughness: f32) -> Self {
        Self { model: Model::Metal, roughness: roughness.into(), ..Self::diffuse(color) }
    }

    /// Clear glass.
    pub fn glass(ior: f32, roughness: f32) -> Self {
        Self { model: Model::Glass, ior, ..Self::metal(Vec3::ONE, roughness) }
    }

    /// glTF's metallic-roughness surface.
    pub fn pbr(color: Vec3, roughness: f32, metallic: f32) -> Self {
        Self { model: Model::Pbr, metallic: metallic.into(), ..Self::metal(color, roughness) }
    }

    /// A black surface that gives off `radiance` from both faces.
    pub fn lamp(radiance: Vec3) -> Self {
        Self { emission: radiance.into(), ..Self::diffuse(Vec3::ZERO) }
    }
}
