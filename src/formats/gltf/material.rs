//! glTF's materials as ours.

use glam::{Vec3, Vec4};

use super::fault::{Checked, fault};
use super::glossiness;
use super::schema::{self, TextureUse};
use super::texture::Textures;
use crate::limits::MAX_COORDINATE;
use crate::scene::{Channel, ColorInput, Material, Model, Relief, ScalarInput, Texture};

impl schema::Material {
    /// The textures that [`convert`] asks for.
    pub(super) fn textures(&self) -> impl Iterator<Item = &TextureUse> {
        let (base, extensions) = (&self.pbr_metallic_roughness, &self.extensions);
        let surface = match &extensions.glossiness {
            Some(old) => [&old.diffuse_texture, &old.specular_glossiness_texture],
            None => [&base.base_color_texture, &base.metallic_roughness_texture],
        };
        let others = [&self.normal_texture, &self.emissive_texture, &extensions.transmission.transmission_texture];
        surface.into_iter().chain(others).flatten()
    }

    /// Which `TEXCOORD` is read beside the first.
    pub(super) fn second_set(&self) -> usize {
        self.textures().map(TextureUse::uv_set).find(|&set| set != 0).unwrap_or(1)
    }

    pub(super) fn has_third_set(&self) -> bool {
        self.textures().any(|texture| ![0, self.second_set()].contains(&texture.uv_set()))
    }

    pub(super) fn is_opaque(&self) -> bool {
        matches!(self.alpha_mode.as_deref(), None | Some("OPAQUE"))
    }
}

/// The material of a primitive that has none. The specification's is a rough metal, which no exporter means.
pub(super) fn plain(vertex_colors: bool) -> Material {
    if vertex_colors { Material::diffuse(Vec3::ONE) } else { Material::default() }
}

pub(super) fn convert(
    json: &schema::Material,
    textures: &Textures,
    baked: &mut glossiness::Baked,
    vertex_colors: bool,
) -> Checked<Material> {
    let extensions = &json.extensions;
    let mut material = Material {
        name: json.name.clone().unwrap_or_default(),
        model: Model::Pbr,
        one_sided: !json.double_sided,
        hide_back: !json.double_sided,
        cut_away: !json.double_sided,
        ..match &extensions.glossiness {
            Some(old) => glossiness::convert(old, textures, baked)?,
            None => metallic_roughness(&json.pbr_metallic_roughness, textures)?,
        }
    };
    match json.alpha_mode.as_deref() {
        _ if json.is_opaque() => material.opacity = 1.0.into(),
        Some("MASK") => material.cutoff = Some(json.alpha_cutoff.unwrap_or(0.5)),
        Some("BLEND") => {}
        _ => return Err(fault("its alphaMode is not OPAQUE, MASK or BLEND")),
    }
    if extensions.unlit.is_some() {
        // A black surface that glows shows just its colour. Vertex colours cannot glow, so those are left to the sky.
        if !vertex_colors {
            material.emission = std::mem::take(&mut material.color);
        }
        return Ok(Material { model: Model::Diffuse, ..material });
    }

    let glow = textures.get(&json.emissive_texture)?;
    // Without its texture, the whole surface would glow.
    if glow.is_some() == json.emissive_texture.is_some() {
        let value = Vec3::from(json.emissive_factor) * extensions.emissive.emissive_strength.unwrap_or(1.0);
        material.emission = ColorInput { value: radiance(value), texture: glow };
    }
    let strength = json.normal_texture.as_ref().and_then(|map| map.scale).unwrap_or(1.0).clamp(-1e3, 1e3);
    material.relief = textures.get(&json.normal_texture)?.map(|texture| Relief::Normals { texture, strength });
    dielectric(&mut material, extensions, textures)?;
    Ok(material)
}

fn metallic_roughness(json: &schema::MetallicRoughness, textures: &Textures) -> Checked<Material> {
    let packed = textures.get(&json.metallic_roughness_texture)?;
    // Beside a texture the factor is usually 1, which would turn everything to metal if the texture is lost.
    let lost = packed.is_none() && json.metallic_roughness_texture.is_some();
    Ok(Material {
        roughness: share(json.roughness_factor.unwrap_or(1.0), &packed, Channel::Green),
        metallic: share(if lost { 0.0 } else { json.metallic_factor.unwrap_or(1.0) }, &packed, Channel::Blue),
        ..colored(json.base_color_factor.map_or(Vec4::ONE, Vec4::from), textures.get(&json.base_color_texture)?)
    })
}

fn dielectric(material: &mut Material, json: &schema::MaterialExtensions, textures: &Textures) -> Checked<()> {
    let (passing, volume) = (&json.transmission, &json.volume);
    material.transmission =
        share(passing.transmission_factor, &textures.get(&passing.transmission_texture)?, Channel::Red);
    material.thin = volume.thickness_factor <= 0.0;
    // 0 stands for an infinite index.
    material.ior = json.ior.ior.map_or(1.5, |ior| if ior == 0.0 { 1e3 } else { ior.clamp(1.0, 1e3) });
    let tint = json.specular.specular_color_factor.map_or(1.0, |tint| Vec3::from(tint).element_sum() / 3.0);
    let specular = json.specular.specular_factor.unwrap_or(1.0) * tint;
    if material.transmission.value == 0.0 {
        if specular != 1.0 && specular >= 0.0 {
            // Nothing refracts, so the index can be whatever gives the reflectance that was asked for.
            let amplitude = ((material.ior - 1.0) / (material.ior + 1.0) * specular.sqrt()).min(0.99);
            material.ior = (1.0 + amplitude) / (1.0 - amplitude);
        }
    } else if let (Some(color), Some(distance)) = (volume.attenuation_color, volume.attenuation_distance)
        && !material.thin
    {
        // Light crosses the surface twice, and each crossing takes its half of what the stated thickness absorbs.
        let depth = 0.5 * volume.thickness_factor / distance;
        material.color.value *= shares(color.map(|part| libm::powf(part, depth)).into());
    }
    Ok(())
}

/// A material whose colour and opacity are `factor` times `texture`.
pub(super) fn colored(factor: Vec4, texture: Option<Texture>) -> Material {
    let opacity = share(factor.w, &texture, Channel::Alpha);
    Material { opacity, color: ColorInput { value: shares(factor.truncate()), texture }, ..Material::default() }
}

pub(super) fn share(factor: f32, texture: &Option<Texture>, channel: Channel) -> ScalarInput {
    ScalarInput { value: shares(Vec3::splat(factor)).x, texture: texture.clone().map(|texture| (texture, channel)) }
}

pub(super) fn shares(values: Vec3) -> Vec3 {
    radiance(values).min(Vec3::ONE)
}

/// Finite and not negative, whatever the file said.
pub(super) fn radiance(values: Vec3) -> Vec3 {
    values.map(|part| if part > 0.0 { part.min(MAX_COORDINATE) } else { 0.0 })
}
