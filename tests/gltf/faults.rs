//! Files that must be refused, and mangled ones.

use super::geometry::add_morph_and_skin;
use super::materials::full_material;
use super::view::add_camera_and_light;
use super::*;

#[test]
fn broken_files_are_refused_with_the_object_and_its_line() {
    let chain: Vec<_> = (1..2000).map(|child| json!({ "children": [child] })).chain([json!({ "mesh": 0 })]).collect();
    for (pointer, value, cause) in [
        ("/nodes/0", json!({ "mesh": 0, "children": [0] }), "nodes[0]: it or one of its ancestors is its own ancestor"),
        ("/nodes", json!([{ "children": [1, 1] }, {}]), "nodes[0]: its child nodes[1] already has a parent"),
        ("/nodes", chain.into(), "nodes[1024]: it lies deeper"),
        (
            "/nodes/0",
            json!({ "mesh": 0, "scale": [9e17, 1, 1], "translation": [9e17, 0, 0] }),
            "meshes[0]: it reaches past the limit",
        ),
        ("/asset/version", json!("1.0"), "this is glTF `1.0`"),
        ("/meshes/0/primitives/0", json!({ "attributes": {} }), "its scene shows no triangles"),
        ("/nodes/0/mesh", json!(7), "nodes[0]: there is no meshes[7]"),
        ("/nodes/0/mesh", json!(-1), "not valid glTF: expected a whole number"),
        ("/meshes/0/primitives/0/attributes/POSITION", json!(9), "meshes[0]: there is no accessors[9]"),
        ("/meshes/0/primitives/0/indices", json!(1), "meshes[0]: a triangle uses vertex 3"),
        ("/accessors/0/count", json!(4e18), "accessors[0]: its 4000000000000000000 elements do not fit"),
        ("/accessors/0", json!({ "componentType": F32, "type": "VEC3", "count": 9e7 }), "accessors[0]: it declares"),
        ("/accessors/0/type", json!("VEC2"), "accessors[0]: its type"),
        ("/bufferViews/0/byteLength", json!(1e12), "bufferViews[0]: it runs past"),
    ] {
        let mut file = File::triangle();
        file.accessor(U8, &[[0u8], [1], [3]]);
        file.primitive()["indices"] = Value::Null;
        *file.json.pointer_mut(pointer).unwrap() = value;
        let error = file.load().unwrap_err();
        assert!(error.message.starts_with(cause) && error.line.is_some(), "{error}");
    }
    let text = "{\"asset\": {\"version\": \"2.0\"},\n\"nodes\": [{},\n{\"mesh\": 0}]}";
    for end in ["\n", "\r\n", "\r"] {
        assert_eq!(load_bytes("a.gltf", text.replace('\n', end).as_bytes()).unwrap_err().line, Some(3));
    }
}

#[test]
fn what_cannot_be_read_is_named() {
    let mut file = File::triangle();
    file.json["buffers"][0]["uri"] = "lost.bin".into();
    let binary = glb(file.json.to_string().as_bytes(), &[]);
    for (bytes, cause) in [
        (
            br#"{"asset": {"version": "2.0"}, "extensionsRequired": ["KHR_draco_mesh_compression"]}"#.as_slice(),
            "KHR_draco",
        ),
        (br#"{"asset": {"version": "1.0"}, "nodes": {"a": {}}}"#, "only version 2"),
        (br#"{"asset": {"version": "2.0"}}"#, "no triangles"),
        (b"<!DOCTYPE html>", "found `<!DOCTYPE html>`"),
        (b"", "not valid glTF"),
        (&binary, "lost.bin"),
        (&binary[..40], "cut short"),
    ] {
        let error = load_bytes("a.glb", bytes).unwrap_err();
        assert!(error.message.contains(cause) && error.path.is_some(), "{error}");
    }
}

#[test]
fn instancing_past_the_limit_is_refused_before_it_is_built() {
    let mut file = File::triangle();
    file.primitive()["mode"] = 6.into();
    let many = file.attribute("POSITION", U8, &[[1u8; 3]; 20_000]);
    file.json["nodes"][0]["extensions"] = json!({ "EXT_mesh_gpu_instancing": { "attributes": { "SCALE": many } } });
    assert!(file.load().unwrap_err().message.contains("past the limit"));
}

fn with_everything() -> File {
    let mut file = File::textured([9; 4], [200; 4]);
    file.attribute("COLOR_0", U8, &[[255u8; 4]; 3]);
    file.primitive()["indices"] = file.accessor(U8, &[[0u8], [1], [2], [2], [1], [0]]).into();
    add_morph_and_skin(&mut file);
    add_camera_and_light(&mut file, json!({ "type": "spot", "intensity": 2, "spot": { "outerConeAngle": 1 } }));
    file.json["accessors"][0]["sparse"] =
        json!({ "count": 1, "values": { "bufferView": 1 }, "indices": { "bufferView": 0, "componentType": U8 } });
    file.json["bufferViews"][0]["byteStride"] = 12.into();
    let instancing = json!({ "EXT_mesh_gpu_instancing": { "attributes": { "TRANSLATION": 0 } } });
    file.json["nodes"][0] = json!({ "mesh": 0, "scale": [1, 2, 3], "children": [1, 4], "extensions": instancing });
    file.push("nodes", json!({ "mesh": 0, "skin": 0 }));
    let mut old = file.primitive().clone();
    (old["material"], old["mode"]) = (1.into(), 5.into());
    file.json["meshes"][0]["primitives"].as_array_mut().unwrap().push(old);
    let glossiness =
        json!({ "glossinessFactor": 1, "diffuseFactor": [1, 1, 1, 1], "specularGlossinessTexture": { "index": 0 } });
    file.json["materials"] =
        json!([full_material(), { "extensions": { "KHR_materials_pbrSpecularGlossiness": glossiness } }]);
    assert_eq!(file.scene().triangle_count(), 16);
    file
}

#[test]
fn mangled_gltf_never_panics() {
    let (good, folder) = (with_everything().text().into_bytes(), Folder::new());
    survive(&good, |random| reword(&good, random), |bytes| folder.write("a.gltf", bytes));
}

#[test]
fn mangled_glb_never_panics() {
    let (file, folder) = (with_everything(), Folder::new());
    let json = file.json.to_string().into_bytes();
    let subtle = |random: &mut fastrand::Rng| {
        let mut binary = file.bytes.clone();
        for _ in 0..random.usize(..8) {
            binary[random.usize(..file.bytes.len())] = [0, 0x7f, 0xff, random.u8(..)][random.usize(..4)];
        }
        glb(&if random.bool() { reword(&json, random) } else { json.clone() }, &binary)
    };
    survive(&glb(&json, &file.bytes), subtle, |bytes| folder.write("a.glb", bytes));
}
