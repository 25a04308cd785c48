//! MTL libraries are found, bound and understood as their exporters meant.

mod files;
#[path = "files/sound.rs"]
mod sound;

use std::sync::Arc;

use files::{Folder, mutate, png};
use leaftrace::formats::{self, Loaded};
use leaftrace::glam::{Vec2, Vec3, vec2, vec3};
use leaftrace::scene::{Channel, Material, Model, Relief, Wrap};

const VERTICES: &str = "v 0 0 0\nv 1 0 0\nv 0 1 0\n";

fn folder_with_pictures() -> Folder {
    let folder = Folder::new();
    folder.write("maps/wood.png", png(&[[150, 90, 40, 255], [120, 70, 30, 255]]));
    folder.write("4 tiles #2.png", png(&[[9; 4]]));
    folder.write("grey.png", png(&[[0, 0, 0, 255], [200, 200, 200, 255]]));
    folder.write("leaf.png", png(&[[0, 99, 0, 255], [0; 4]]));
    folder.write("normals.png", png(&[[128, 128, 255, 255], [204, 128, 230, 255], [0, 0, 0, 255]]));
    folder
}

/// Loads statements, with a face after each `usemtl`.
fn load(folder: &Folder, statements: &str) -> Loaded {
    let face = |line: &str| if line.starts_with("usemtl") { "f 1 2 3" } else { "" };
    let lines: String = statements.lines().map(|line| format!("{line}\n{}\n", face(line))).collect();
    formats::load(folder.write("model.obj", VERTICES.to_owned() + &lines)).unwrap()
}

/// Loads a library in which `;` stands for a line end, and uses its material `a`.
fn load_library(library: &str) -> Loaded {
    let folder = folder_with_pictures();
    folder.write("m.mtl", library.replace(';', "\n"));
    load(&folder, "mtllib m.mtl\nusemtl a")
}

fn material(keys: &str) -> Material {
    let mut loaded = load_library(&format!("newmtl a;{keys}"));
    assert_eq!(loaded.warnings, [], "{keys}");
    loaded.scene.materials.remove(0)
}

/// The red of each triangle.
fn reds(loaded: &Loaded) -> Vec<f32> {
    let meshes = loaded.scene.meshes.iter();
    meshes.flat_map(|mesh| vec![loaded.scene.materials[mesh.material].color.value.x; mesh.triangles.len()]).collect()
}

#[test]
fn libraries_are_found_however_they_are_named() {
    let folder = Folder::new();
    folder.write("my first.mtl", "newmtl a\nKd 0.1\n");
    folder.write("lib/second.mtl", "newmtl b\nKd 0.2\n");
    let forms = [
        "mtllib my first.mtl lib/second.mtl",
        "mtllib \"my first.mtl\" \"LIB\\Second.MTL\" # not third.mtl",
        "mtllib ./my first.mtl\nmtllib C:\\Users\\me\\lib\\second.mtl",
    ];
    for form in forms {
        let loaded = load(&folder, &format!("{form}\nusemtl a\nusemtl b"));
        assert_eq!((reds(&loaded), loaded.warnings), (vec![0.1, 0.2], vec![]), "{form}");
    }

    folder.write("model.mtl", "newmtl a\nKd 0.3\n");
    assert_eq!(reds(&load(&folder, "usemtl a")), [0.3]);
    assert_eq!(reds(&load(&folder, "mtllib old name.mtl\nusemtl a")), [0.3]);
    assert_eq!(reds(&load(&folder, "mtllib model.mtl\nusemtl a\nmtllib my first.mtl\nusemtl a")), [0.3, 0.1]);
}

#[test]
fn names_that_differ_stay_apart_and_names_that_nearly_match_join() {
    let folder = Folder::new();
    let library =
        b"newmtl M # 1\nKd .1\nnewmtl M # 2\nKd .2\nnewmtl Old Oak\nKd .3\nnewmtl b\xE4r\nKd .4\nnewmtl b\xFCr\nKd .5";
    folder.write("m.mtl", library);
    let loaded = load(&folder, "mtllib m.mtl\nusemtl M # 1\nusemtl M # 2\nusemtl old_oak\nusemtl\nusemtl M #3");
    assert_eq!(reds(&loaded), [0.1, 0.2, 0.3, 0.6, 0.6]);
    assert_eq!(loaded.scene.materials[4].name, "M #3");
    assert!(matches!(&loaded.warnings[..], [warning] if warning.message.contains("`M #3`")));

    let model = [VERTICES.as_bytes(), b"mtllib m.mtl\nusemtl b\xE4r\nf 1 2 3\nusemtl b\xFCr\nf 1 2 3"].concat();
    assert_eq!(reds(&formats::load(folder.write("old.obj", model)).unwrap()), [0.4, 0.5]);
}

#[test]
fn what_is_missing_or_broken_is_named_and_the_rest_is_kept() {
    let loaded = load_library("newmtl a;Ns high;Kd 0.25;map_Kd gone.png;map_Ke m.mtl");
    let warnings: Vec<_> = loaded.warnings.iter().map(ToString::to_string).collect();
    let expected = ["m.mtl:2: expected a number, found `high`", "m.mtl:4: the texture `gone.png`", "as a picture"];
    assert!(warnings.len() == 3 && (0..3).all(|at| warnings[at].contains(expected[at])), "{warnings:?}");
    assert_eq!(reds(&loaded), [0.25]);
    assert_eq!(reds(&load_library("newmtl a;Kd 0 0 0;map_Kd gone.png")), [0.6]);
    for keys in ["Ke 1;map_Ke gone.png", "d 0;map_d gone.png", "Kd 0;Ni 1.5;illum 4;map_Kd gone.png"] {
        let Material { model, emission, opacity, .. } =
            &load_library(&format!("newmtl a;{keys};newmtl b")).scene.materials[0];
        assert_eq!((*model, emission.value, opacity.value), (Model::Diffuse, Vec3::ZERO, 1.0), "{keys}");
    }

    for (name, cause) in [("gone.mtl", "`gone.mtl`"), ("model.obj", "defines no material")] {
        let loaded = load(&Folder::new(), &format!("mtllib {name}\nusemtl a"));
        assert!(matches!(&loaded.warnings[..], [warning] if warning.message.contains(cause)), "{name}");
    }
}

#[test]
fn replaced_materials_keep_their_name_and_cost_nothing() {
    let folder = Folder::new();
    folder.write("m.mtl", "newmtl replaced\nmap_Kd gone.png\n");
    for library in ["m.mtl", "gone.mtl"] {
        folder.write("model.obj", format!("mtllib {library}\n{VERTICES}usemtl replaced\nf 1 2 3"));
        let loaded = formats::load(folder.write("a.toml", "mesh.file = 'model.obj'\n[materials.replaced]")).unwrap();
        assert_eq!((loaded.scene.materials[0].name.as_str(), loaded.warnings), ("replaced", vec![]));
    }
}

#[test]
fn the_models_of_a_scene_share_their_pictures() {
    let folder = folder_with_pictures();
    for part in ["a", "b"] {
        folder.write(&format!("{part}/part.mtl"), "newmtl wood\nmap_Kd ../maps/wood.png");
        folder.write(&format!("{part}/part.obj"), format!("mtllib part.mtl\n{VERTICES}usemtl wood\nf 1 2 3"));
    }
    let path = folder.write("a.toml", "mesh = [{ file = 'a/part.obj' }, { file = 'b/part.obj' }]");
    let materials = formats::load(path).unwrap().scene.materials;
    let [first, second] = [0, 1].map(|at| &materials[at].color.texture.as_ref().unwrap().image);
    assert!(Arc::ptr_eq(first, second));
}

#[test]
fn keys_choose_the_model_and_the_opacity() {
    use Model::{Diffuse, Glass, Metal, Pbr};
    let cases = [
        ("Kd .5;Ks .3;Ns 50;illum 1", Diffuse, 1.0),
        ("Kd .5;Ks .3;Ns 50;illum 2", Pbr, 1.0),
        ("Kd .5;Ks 1;Ns 0;Tr 1;illum 2", Diffuse, 1.0),
        ("Kd .01;Ks .95;Ns 1000;illum 5", Metal, 1.0),
        ("Kd 0;Ks .3;Ns 50;illum 2", Pbr, 1.0),
        ("Kd .01;Ks .3;Tf .1;Ni 2.5;illum 7", Glass, 1.0),
        ("Kd 0;Tf 1 1 1;Ni 1.5;illum 7", Glass, 1.0),
        ("Kd .8;d .1;Ni 1.5;illum 4", Glass, 1.0),
        ("Kd .8;Tf 1 1 1;Ni 1.5;illum 7", Diffuse, 1.0),
        ("Kd 0;Tf 1 1 1;Ni 1.5;illum 7;newmtl b;Kd .8;illum 7", Diffuse, 1.0),
        ("Kd 0;Tf 1 1 1;Ni 1;illum 4", Diffuse, 1.0),
        ("Kd .8;Tf .25 .25 .25;Ni 1;illum 4", Diffuse, 0.25),
        ("d -halo .25", Diffuse, 0.25),
        ("Tr .75", Diffuse, 0.25),
        ("d 1;Tr .75", Diffuse, 1.0),
        ("d 0;newmtl b", Diffuse, 0.0),
        ("d 0;newmtl b;d 0", Diffuse, 1.0),
        ("d 0;Kd .8;illum 4", Diffuse, 1.0),
        ("Kd 0;Ks 1;Ns 50;illum 2", Pbr, 1.0),
        ("Kd 0;Ks 1;Ns 500;illum 2", Metal, 1.0),
        ("Kd 0;Ks 1 .8 .3;Ns 50;illum 2", Metal, 1.0),
        ("pm 1", Pbr, 1.0),
    ];
    for (keys, model, opacity) in cases {
        let material = material(keys);
        assert_eq!((material.model, material.opacity.value), (model, opacity), "{keys}");
    }
}

#[test]
fn values_carry_over() {
    assert_eq!(material("Kd 255 51 0").color.value, vec3(1.0, 0.2, 0.0));
    assert_eq!(material("Ke 17 12 4").emission.value, vec3(17.0, 12.0, 4.0));
    assert_eq!(material("Ks .1;Ns 30").roughness.value, 0.5);
    let mirror = material("Kd 0;Ks .9 .8 .7;Ns 1000;illum 3");
    assert_eq!((mirror.color.value, mirror.roughness.value), (vec3(0.9, 0.8, 0.7), 0.0));
    let glass = material("Tf .5 1 .5;Ni 1.33;illum 6");
    assert_eq!((glass.color.value, glass.ior), (vec3(0.5, 1.0, 0.5), 1.33));

    let blender =
        &load_library("# Blender 4.2 MTL File;newmtl a;Ns 250;Ka .75 .75 .75;Kd .8;Ks .5;illum 3").scene.materials[0];
    assert_eq!((blender.model, blender.roughness.value, blender.metallic.value), (Model::Pbr, 0.5, 0.75));
}

#[test]
fn a_map_multiplies_its_value_unless_that_is_zero() {
    for (keys, value) in [("Kd .5;", 0.5), ("Kd 0 0 0;", 1.0), ("", 1.0)] {
        let color = material(&format!("{keys}MAP_KD grey.png")).color;
        assert_eq!((color.value, color.texture.is_some()), (Vec3::splat(value), true), "{keys}");
    }
    let mapped = material("Ke 0;map_Ke grey.png;Pr .5;map_Pr grey.png;Pm 0;map_Pm -imfchan b grey.png");
    assert_eq!((mapped.emission.value, mapped.roughness.value, mapped.metallic.value), (Vec3::ONE, 0.5, 1.0));
    let (texture, channel) = mapped.metallic.texture.unwrap();
    assert_eq!(channel, Channel::Blue);
    assert!(Arc::ptr_eq(&texture.image, &mapped.emission.texture.unwrap().image), "a file is decoded once");
}

#[test]
fn options_are_told_from_file_names() {
    let cases = [
        ("-s 2 3 1 -o 0.25 0.5 0 4 tiles #2.png", vec2(2.25, 3.5), Wrap::Repeat),
        ("-s 2 3 4 tiles #2.png # a note", vec2(2.0, 3.0), Wrap::Repeat),
        ("-blendu off -mm 0 1 -CLAMP on -o -0,5 \"Maps\\WOOD.png\"", vec2(0.5, 1.0), Wrap::Clamp),
        ("D:\\old work\\wood.png -s 2 2 #note", vec2(2.0, 2.0), Wrap::Repeat),
    ];
    for (statement, corner, wrap) in cases {
        let texture = material(&format!("map_Kd {statement}")).color.texture.unwrap();
        assert_eq!((texture.transform.transform_point2(Vec2::ONE), texture.wrap), (corner, [wrap; 2]), "{statement}");
    }
    assert!(material("map_Kd;map_d .").color.texture.is_none());
}

#[test]
fn only_a_lamp_with_its_back_to_a_wall_shines_from_one_face() {
    // The lamp is a unit square that faces +Z. The wall behind it and the floor before it are parallel to it.
    let cases = [
        ("f 1 2 3 4", -0.02, 2.0, "Kd 0.7", 2.0, true),
        ("f 1 2 3 4", -0.5, 2.0, "Kd 0.7", 9.0, false),
        ("f 1 2 3 4", -0.02, 2.0, "Kd 0.7", 0.1, false),
        ("f 1 2 3 4", -0.02, 2.0, "Kd 0.7", -2.0, false),
        ("f 1 2 3 4", -0.02, 0.6, "Kd 0.7", 2.0, false),
        ("f 1 2 3 4", -0.02, 2.0, "d 0.5", 2.0, false),
        ("f 1 2 3 4\nf 4 3 2 1", -0.02, 2.0, "Kd 0.7", 2.0, false),
    ];
    let folder = Folder::new();
    let square = |side: f32, z: f32| format!("v 0 0 {z}\nv {side} 0 {z}\nv {side} {side} {z}\nv 0 {side} {z}\n");
    for (lamp, wall_z, wall_side, keys, floor_z, one_sided) in cases {
        for unit in [1e-6, 1.0, 1e6] {
            let vertices = square(unit, 0.0) + &square(wall_side * unit, wall_z * unit) + &square(unit, floor_z * unit);
            folder.write("m.mtl", format!("newmtl lamp\nKe 9\nnewmtl wall\n{keys}"));
            let faces = format!("usemtl lamp\n{lamp}\nusemtl wall\nf 5 6 7 8\nusemtl\nf 9 10 11 12\n");
            let model = format!("mtllib m.mtl\n{vertices}{faces}");
            let scene = formats::load(folder.write("model.obj", &model)).unwrap().scene;
            assert_eq!(scene.materials[0].one_sided, one_sided, "{model}{keys}");
        }
    }
}

#[test]
fn the_picture_decides_what_a_mask_or_a_bump_map_is() {
    let channel = |keys| material(keys).opacity.texture.map(|(_, channel)| channel);
    assert_eq!(channel("map_d leaf.png"), Some(Channel::Alpha));
    assert_eq!(channel("map_d grey.png"), Some(Channel::Red));
    assert_eq!(channel("map_Kd grey.png;map_d grey.png"), None);

    for keys in ["norm -bm 0.5 normals.png", "map_Bump -bm 0.5 normals.png"] {
        assert!(matches!(material(keys).relief, Some(Relief::Normals { strength: 0.5, .. })), "{keys}");
    }
    for keys in ["bump grey.png -bm 2", "map_bump maps/wood.png", "norm grey.png"] {
        assert!(matches!(material(keys).relief, Some(Relief::Bump { .. })), "{keys}");
    }
}

#[test]
fn damaged_libraries_never_panic() {
    let library = "# Blender\nnewmtl a # 1\nKd 0.5 0,2 1\nKs 1\nKa 1 1 1\nKe 1 2 3\nNs 90\nNi 1.5\n\
                   Tf 0.1 0.2 0.3\nillum 7\nd 0.5\n\
                   map_Kd -s 2 2 1 -o 1 4 tiles #2.png\nnewmtl b\nKd 0\nKs .9\nillum 3\nTr 0.2\nPr 0.3\n\
                   map_d -imfchan m -clamp on leaf.png\nbump normals.png -bm 2\nmap_Pm maps\\Wood.png\n";
    let folder = folder_with_pictures();
    let path = folder.write("model.obj", format!("mtllib m.mtl\n{VERTICES}usemtl a\nf 1 2 3\nusemtl b\nf 1 2 3\n"));
    for library in [library.replace("illum 7", "illum 6"), library.replace("Blender", "by hand")] {
        mutate(library.as_bytes(), 400, |bytes| {
            folder.write("m.mtl", bytes);
            sound::assert_sound(&path, Ok(formats::load(&path).unwrap()));
        });
    }
}
