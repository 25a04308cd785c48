//! Materials and their textures.

use super::*;

pub fn full_material() -> Value {
    let map = json!({ "index": 0 });
    json!({
        "name": "Paint", "alphaMode": "MASK", "alphaCutoff": 0.25, "emissiveFactor": [1, 0.5, 0],
        "emissiveTexture": map, "normalTexture": { "index": 0, "scale": 2 },
        "pbrMetallicRoughness": {
            "baseColorFactor": [0.1, 0.2, 0.3, 0.4], "baseColorTexture": map, "roughnessFactor": 0.5,
            "metallicRoughnessTexture": map,
        },
        "extensions": {
            "KHR_materials_emissive_strength": { "emissiveStrength": 4 }, "KHR_materials_ior": { "ior": 1.25 },
            "KHR_materials_transmission": { "transmissionFactor": 0.75, "transmissionTexture": map },
        },
    })
}

#[test]
fn every_material_input_arrives() {
    let mut file = File::textured([1, 2, 3, 4], [5, 6, 7, 8]);
    let material = file.material(full_material());
    assert_eq!((material.name.as_str(), material.model, material.ior), ("Paint", Model::Pbr, 1.25));
    assert_eq!((material.color.value, material.emission.value), (vec3(0.1, 0.2, 0.3), vec3(4.0, 2.0, 0.0)));
    let inputs = [material.transmission, material.roughness, material.metallic, material.opacity];
    let inputs = inputs.map(|input| (input.value, input.texture.unwrap().1));
    assert_eq!(inputs, [(0.75, Channel::Red), (0.5, Channel::Green), (1.0, Channel::Blue), (0.4, Channel::Alpha)]);
    assert!(material.thin && material.hide_back && material.cut_away && material.cutoff == Some(0.25));
    assert!(matches!(material.relief, Some(Relief::Normals { strength: 2.0, .. })));
    assert!(material.color.texture.unwrap().image.texels == Texels::Bytes(vec![[1, 2, 3, 4], [5, 6, 7, 8]]));

    let mut solid = full_material();
    solid["doubleSided"] = true.into();
    solid["extensions"]["KHR_materials_volume"] =
        json!({ "thicknessFactor": 2, "attenuationDistance": 2, "attenuationColor": [1, 0.25, 1] });
    let material = file.material(solid);
    assert!(!material.thin && !material.hide_back && material.color.value == vec3(0.1, 0.1, 0.3));
    assert_eq!(file.material(json!({ "extensions": { "KHR_materials_specular": { "specularFactor": 0 } } })).ior, 1.0);
}

#[test]
fn only_a_material_that_is_not_opaque_heeds_alpha() {
    let mut file = File::triangle();
    file.attribute("COLOR_0", U8, &[[255u8, 0, 51, 51]; 3]);
    for (mode, alpha) in [("OPAQUE", 1.0), ("BLEND", 0.2)] {
        let json = json!({ "alphaMode": mode, "pbrMetallicRoughness": { "baseColorFactor": [1, 1, 1, 0.2] } });
        let material = file.material(json);
        assert_eq!((material.opacity.value, material.cutoff), (alpha, None));
        assert_eq!(file.scene().meshes[0].colors[0], Vec4::new(1.0, 0.0, 0.2, alpha));
    }
}

#[test]
fn samplers_and_texture_transforms_follow_the_specification() {
    let mut file = File::textured([0; 4], [0; 4]);
    file.attribute("TEXCOORD_2", F32, &[[0.25f32, 0.125]; 3]);
    file.json["samplers"] = json!([{ "magFilter": 9728, "wrapS": 33071, "wrapT": 33648 }]);
    file.json["textures"][0]["sampler"] = 0.into();
    let transform = json!({ "offset": [1, 2], "rotation": FRAC_PI_2, "scale": [2, 8], "texCoord": 2 });
    let json = json!({ "normalTexture": { "index": 0, "extensions": { "KHR_texture_transform": transform } } });
    let Some(Relief::Normals { texture, .. }) = file.material(json).relief else { panic!("no normal map") };
    assert!(texture.nearest && texture.second_uvs && texture.wrap == [Wrap::Clamp, Wrap::Mirror]);
    // With v downward: scaled to (0.5, 1), turned to (1, −0.5) and moved to (2, 1.5).
    let found = texture.transform.transform_point2(file.scene().meshes[0].second_uvs[0]);
    assert!(found.abs_diff_eq(vec2(2.0, 1.0 - 1.5), 1e-5), "{found}");
}

#[test]
fn unlit_and_specular_glossiness_materials_keep_their_colours() {
    let mut file = File::textured([255, 255, 255, 204], [0, 0, 0, 0]);
    let unlit = json!({
        "pbrMetallicRoughness": { "baseColorFactor": [1, 0.5, 0, 1] }, "extensions": { "KHR_materials_unlit": {} },
    });
    let material = file.material(unlit);
    assert_eq!((material.emission.value, material.color.value), (vec3(1.0, 0.5, 0.0), Vec3::ZERO));

    let mut old = |json| file.material(json!({ "extensions": { "KHR_materials_pbrSpecularGlossiness": json } }));
    let gold =
        old(json!({ "diffuseFactor": [0, 0, 0, 1], "specularFactor": [1, 0.75, 0.25], "glossinessFactor": 0.75 }));
    assert!(gold.color.value.abs_diff_eq(vec3(1.0, 0.75, 0.25), 1e-3) && gold.metallic.value > 0.999, "{gold:?}");
    assert_eq!(gold.roughness.value, 0.25);
    let paint = old(json!({ "diffuseFactor": [0.5, 0, 0, 1], "specularFactor": [0.04, 0.04, 0.04] }));
    assert!(paint.color.value.abs_diff_eq(vec3(0.5, 0.0, 0.0), 1e-3) && paint.metallic.value < 1e-3, "{paint:?}");
    let (packed, _) = old(json!({ "specularGlossinessTexture": { "index": 0 } })).metallic.texture.unwrap();
    assert!(packed.image.texels == Texels::Bytes(vec![[0, 51, 255, 255], [0, 255, 0, 255]]));
}

#[test]
fn a_lost_image_is_a_warning_and_leaves_a_plain_surface() {
    for (image, cause) in [(json!({ "uri": "lost.png" }), "lost.png"), (json!({ "bufferView": 0 }), "picture")] {
        let mut file = File::textured([0; 4], [0; 4]);
        file.json["images"][0] = image;
        let material = file.material(full_material());
        assert_eq!((material.emission.value, material.metallic.value), (Vec3::ZERO, 0.0));
        let warnings = file.load().unwrap().warnings;
        assert!(
            warnings.len() == 1 && warnings[0].message.contains(cause) && warnings[0].line.is_some(),
            "{warnings:?}"
        );
    }
}
