//! Cameras, lights and the sky.

use super::materials::full_material;
use super::*;

pub fn add_camera_and_light(file: &mut File, light: Value) {
    file.json["cameras"] = json!([{ "perspective": { "yfov": FRAC_PI_2, "aspectRatio": 2 } }]);
    file.json["extensions"] = json!({ "KHR_lights_punctual": { "lights": [light] } });
    let node = json!({
        "camera": 0, "translation": [0, 0, 4], "rotation": QUARTER_TURN_ABOUT_Z,
        "extensions": { "KHR_lights_punctual": { "light": 0 } },
    });
    file.json["scenes"][0]["nodes"] = json!([0, file.push("nodes", node)]);
}

#[test]
fn cameras_and_lights_face_down_their_node() {
    let mut file = File::triangle();
    add_camera_and_light(&mut file, json!({ "type": "spot", "intensity": 8, "color": [1, 0.5, 0], "spot": {} }));
    let Scene { camera, settings, lights, .. } = file.scene();
    assert_eq!((camera.eye, camera.target), (Some(4.0 * Vec3::Z), Some(Vec3::ZERO)));
    assert!(camera.up.abs_diff_eq(Vec3::NEG_X, 1e-6) && settings.width == 2 * settings.height);
    assert_eq!(camera.projection, Projection::Perspective { fov: 90.0 });
    let (position, direction, intensity) = (4.0 * Vec3::Z, Vec3::NEG_Z, vec3(8.0, 4.0, 0.0));
    assert_eq!(lights, [Light::Spot { position, direction, intensity, inner_angle: 0.0, outer_angle: 45.0 }]);
    file.json["cameras"][0] = json!({ "orthographic": { "xmag": 1, "ymag": 3 } });
    assert_eq!(file.scene().camera.projection, Projection::Orthographic { height: Some(6.0) });
}

#[test]
fn lights_in_any_units_give_a_well_lit_picture() {
    // A night light, a sun from three.js, one of strength 2 from Blender, and the real one.
    for (lux, expected, sky) in [(0.01, 0.01, 1.0), (3.0, 3.0, 0.2), (1366.0, 2.0, 0.36), (1e5, PI, 0.2)] {
        let mut file = File::triangle();
        add_camera_and_light(&mut file, json!({ "type": "directional", "intensity": lux }));
        let scene = file.scene();
        let Light::Sun { irradiance, .. } = scene.lights[0] else { panic!("not a sun") };
        assert!((irradiance.x - expected).abs() < 1e-5, "{lux} lux became {irradiance}");
        assert!((scene.environment.unwrap().color.x - sky).abs() < 0.01);
    }
}

#[test]
fn a_model_gets_a_sky_unless_the_camera_sees_what_its_lamps_light() {
    let mut file = File::triangle();
    file.json["meshes"] = json!([file.json["meshes"][0], { "primitives": [{ "attributes": { "POSITION": 0 } }] }]);
    file.json["scenes"][0]["nodes"] = json!([0, 1]);
    let bright = json!({ "KHR_materials_emissive_strength": { "emissiveStrength": 10 } });
    file.json["materials"][0] = json!({ "emissiveFactor": [1, 1, 1], "extensions": bright });
    // A lamp that faces away from the wall, one that lights its front, one that it hides from the camera, and one
    // that lights only a corner of it.
    for (lamp, wall, size, sky) in
        [(1, -1, 2, 1.0..=1.0), (-1, -1, 2, 0.0..=0.0), (1, 1, 2, 1.0..=1.0), (-1, -1, 9, 0.1..=0.9)]
    {
        file.json["nodes"] = json!([
            { "mesh": 0, "scale": [1, 1, lamp] }, { "mesh": 1, "translation": [0, 0, wall], "scale": [size, size, 1] },
        ]);
        let found = file.scene().environment.map_or(0.0, |sky| sky.color.x);
        assert!(sky.contains(&found), "lamp {lamp}, wall {wall} and size {size} give a sky of {found}");
    }
}

#[test]
fn a_camera_that_is_shut_in_a_dark_room_brings_a_light() {
    let room = Mesh::cuboid();
    for (walls, is_closed) in [(12, true), (10, false)] {
        let mut file = File::triangle();
        let corners = room.corners().take(walls).flat_map(|triangle| triangle.0.map(Into::into));
        file.attribute("POSITION", F32, &Vec::<[f32; 3]>::from_iter(corners));
        file.json["nodes"][0]["camera"] = 0.into();
        file.json["cameras"] = json!([{ "perspective": { "yfov": 1 } }]);
        file.json["materials"][0] = json!({ "doubleSided": true, "pbrMetallicRoughness": { "metallicFactor": 0, "baseColorFactor": [0.5, 0.5, 0.5, 1] } });
        let mut scene = file.scene();
        assert_eq!(scene.lights.len(), usize::from(is_closed));
        (scene.settings.width, scene.settings.height) = (8, 8);
        let shown = leaftrace::render(&scene).unwrap().mean()[0];
        assert!(!is_closed || (0.25..1.0).contains(&shown), "grey walls show as {shown}");
    }
}

#[test]
fn a_scene_file_takes_the_lights_and_unless_it_has_one_the_camera() {
    let mut file = File::textured([0; 4], [0; 4]);
    add_camera_and_light(&mut file, json!({ "type": "point" }));
    file.json["materials"][0] = full_material();
    file.json["images"][0] = json!({ "uri": "lost.png" });
    let folder = Folder::new();
    folder.write("a.gltf", file.text());
    for (extra, eye) in [("", Some(8.0 * Vec3::Z)), ("[camera]", None)] {
        let toml = format!("[[mesh]]\nfile = 'a.gltf'\nscale = 2\n[materials.Paint]\ntype = 'metal'\n{extra}");
        let Loaded { scene, warnings } = load(folder.write("a.toml", toml)).unwrap();
        assert_eq!((scene.camera.eye, scene.materials[scene.meshes[0].material].model), (eye, Model::Metal));
        assert_eq!(scene.lights, [Light::Point { position: 8.0 * Vec3::Z, intensity: Vec3::splat(4.0) }]);
        assert_eq!(warnings, [], "a replaced material needs no images");
    }
}
