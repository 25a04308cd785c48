//! Material tables, and the textures in them.

use glam::{Affine2, Vec2, Vec3};

use super::Images;
use super::value::{ANY, NOT_NEGATIVE, Range, SHARE, Value, hex_color};
use crate::Result;
use crate::scene::{Channel, ColorInput, Material, Model, Relief, ScalarInput, Texture, Wrap};

const MODELS: [(&str, Model); 4] =
    [("diffuse", Model::Diffuse), ("metal", Model::Metal), ("glass", Model::Glass), ("pbr", Model::Pbr)];

const KEYS: [&str; 16] = [
    "type",
    "color",
    "roughness",
    "metallic",
    "transmission",
    "ior",
    "thin",
    "emission",
    "emission_strength",
    "one_sided",
    "opacity",
    "cutoff",
    "hide_back",
    "cut_away",
    "normal",
    "bump",
];

pub(super) fn material(table: Value, images: &mut Images) -> Result<Material> {
    table.allow(&KEYS)?;
    let (usual, idle, kind): (_, &[&str], _) = match table.read("type", |kind| kind.choice(&MODELS))? {
        None | Some(Model::Diffuse) => {
            (Material::default(), &["roughness", "metallic", "transmission", "ior", "thin"], "diffuse")
        }
        Some(Model::Metal) => {
            (Material::metal(Vec3::splat(0.9), 0.0), &["metallic", "transmission", "ior", "thin"], "metal")
        }
        Some(Model::Glass) => (Material::glass(1.5, 0.0), &["metallic", "transmission"], "glass"),
        Some(Model::Pbr) => (Material { model: Model::Pbr, ..Material::default() }, &[], "pbr"),
    };
    table.forbid(idle, format!("a material of type \"{kind}\""))?;
    let flag = |key| table.read(key, Value::flag).map(Option::unwrap_or_default);

    let mut emission = table.read("emission", |value| color(value, &NOT_NEGATIVE, images))?;
    match &mut emission {
        Some(emission) => emission.value *= table.number_at("emission_strength", &NOT_NEGATIVE)?.unwrap_or(1.0),
        None => table.forbid(&["emission_strength"], "a material without `emission`")?,
    }
    Ok(Material {
        name: table.key.into(),
        model: usual.model,
        color: table.read("color", |value| color(value, &SHARE, images))?.unwrap_or(usual.color),
        roughness: table.read("roughness", |value| scalar(value, images))?.unwrap_or(usual.roughness),
        metallic: table.read("metallic", |value| scalar(value, images))?.unwrap_or(usual.metallic),
        transmission: table.read("transmission", |value| scalar(value, images))?.unwrap_or(usual.transmission),
        ior: table.number_at("ior", &Range(0.1..=10.0, "a number from 0.1 to 10"))?.unwrap_or(usual.ior),
        thin: flag("thin")?,
        emission: emission.unwrap_or(usual.emission),
        one_sided: flag("one_sided")?,
        opacity: table.read("opacity", |value| scalar(value, images))?.unwrap_or(usual.opacity),
        cutoff: table.number_at("cutoff", &SHARE)?,
        hide_back: flag("hide_back")?,
        cut_away: flag("cut_away")?,
        relief: relief(table, images)?,
    })
}

fn color(value: Value, range: &Range, images: &mut Images) -> Result<ColorInput> {
    if !value.is_table() && value.as_text().is_none_or(|text| hex_color(text).is_some()) {
        return value.color(range).map(ColorInput::from);
    }
    let texture = Some(texture(value, &["factor"], images)?);
    Ok(ColorInput { value: value.read("factor", |factor| factor.color(range))?.unwrap_or(Vec3::ONE), texture })
}

fn scalar(value: Value, images: &mut Images) -> Result<ScalarInput> {
    if !value.is_table() && value.as_text().is_none() {
        return value.number(&SHARE).map(ScalarInput::from);
    }
    let texture = texture(value, &["factor", "channel"], images)?;
    let names = [("red", Channel::Red), ("green", Channel::Green), ("blue", Channel::Blue), ("alpha", Channel::Alpha)];
    let channel = match value.get("channel") {
        Some(channel) => channel.choice(&names)?,
        None if value.key == "opacity" && value.source.shelf.has_alpha(&texture.image) => Channel::Alpha,
        None => Channel::Red,
    };
    Ok(ScalarInput { value: value.number_at("factor", &SHARE)?.unwrap_or(1.0), texture: Some((texture, channel)) })
}

fn relief(table: Value, images: &mut Images) -> Result<Option<Relief>> {
    if let Some(map) = table.get("normal") {
        table.forbid(&["bump"], "a material that has a `normal` map")?;
        let texture = texture(map, &["strength"], images)?;
        return Ok(Some(Relief::Normals { texture, strength: map.number_at("strength", &ANY)?.unwrap_or(1.0) }));
    }
    table.read("bump", |map| {
        let texture = texture(map, &["height"], images)?;
        Ok(Relief::Bump { texture, height: map.number_at("height", &ANY)?.unwrap_or(0.01) })
    })
}

/// A file's name, or a table that holds one. The caller reads the table's `other_keys`.
fn texture(value: Value, other_keys: &[&str], images: &mut Images) -> Result<Texture> {
    if !value.is_table() {
        return images(value).map(Texture::new);
    }
    value.allow(&[&["file", "scale", "rotate", "offset", "wrap", "nearest", "second_uvs"], other_keys].concat())?;
    let pair = |key| value.read(key, |pair| pair.spread(|part| part.number(&ANY)).map(Vec2::from));
    let turn = Vec2::from(super::cos_sin(value.number_at("rotate", &ANY)?.unwrap_or(0.0)));
    let (scale, offset) = (pair("scale")?.unwrap_or(Vec2::ONE), pair("offset")?.unwrap_or(Vec2::ZERO));
    if scale.cmpeq(Vec2::ZERO).any() {
        return Err(value.need("scale")?.expected("a scale that is not zero"));
    }
    let wraps = [("repeat", Wrap::Repeat), ("clamp", Wrap::Clamp), ("mirror", Wrap::Mirror)];
    Ok(Texture {
        image: images(value.need("file")?)?,
        transform: Affine2::from_cols(turn * scale.x, turn.perp() * scale.y, offset),
        wrap: value.read("wrap", |wrap| wrap.spread(|way| way.choice(&wraps)))?.unwrap_or([Wrap::Repeat; 2]),
        nearest: value.read("nearest", Value::flag)?.unwrap_or(false),
        second_uvs: value.read("second_uvs", Value::flag)?.unwrap_or(false),
    })
}
