//! OBJ files as they are really written give what their clean twins give, or an error with the line.

mod files;
#[path = "files/sound.rs"]
mod sound;

use files::{Folder, mutate, png};
use leaftrace::formats::{self, Loaded};
use leaftrace::glam::{Vec2, Vec3, Vec4, vec2, vec3};
use leaftrace::{Result, Scene};

const MODEL: &str =
    "mtllib m.mtl\nv 0 0 0\nv 1.5 0 0\nv 0 0.25 -2\nvt 0.5 0\nvn 0 0 1\nusemtl red\nf 1/1/1 2/1/1 3/1/1\n";
const LIBRARY: &str = "newmtl red\nKd 0.75 0.125 0\n";
const SQUARE: &str = "v 0 0 0\nv 1 0 0\nv 1 1 0\nv 0 1 0\n";

fn load(model: impl AsRef<[u8]>, library: impl AsRef<[u8]>) -> Result<Loaded> {
    let folder = Folder::new();
    folder.write("m.mtl", library);
    formats::load(folder.write("model.obj", model))
}

fn scene(model: &str) -> Scene {
    load(model, LIBRARY).unwrap().scene
}

/// The position, texture coordinates, normal and material colour of every corner.
fn corners(scene: &Scene) -> Vec<(Vec3, Vec2, Vec3, Vec3)> {
    let mut corners = Vec::new();
    for mesh in &scene.meshes {
        for at in mesh.triangles.as_flattened().iter().map(|&index| index as usize) {
            let (uv, normal) = (mesh.uvs.get(at).copied(), mesh.normals.get(at).copied());
            let color = scene.materials[mesh.material].color.value;
            corners.push((mesh.positions[at], uv.unwrap_or_default(), normal.unwrap_or_default(), color));
        }
    }
    corners
}

fn assert_reads_as_clean(model: impl AsRef<[u8]>, library: impl AsRef<[u8]>) {
    let shown = model.as_ref().escape_ascii().to_string();
    let loaded = load(model, library).unwrap_or_else(|error| panic!("{error} for {shown}"));
    let clean = [Vec3::ZERO, vec3(1.5, 0.0, 0.0), vec3(0.0, 0.25, -2.0)]
        .map(|position| (position, vec2(0.5, 0.0), Vec3::Z, vec3(0.75, 0.125, 0.0)));
    assert_eq!(corners(&loaded.scene), clean, "{shown}");
    assert_eq!(loaded.warnings, [], "{shown}");
}

#[test]
fn line_ends_marks_and_encodings_change_nothing() {
    fn utf16(text: &str, bytes: fn(u16) -> [u8; 2]) -> Vec<u8> {
        format!("\u{FEFF}{text}").encode_utf16().flat_map(bytes).collect()
    }
    let savers: [fn(&str) -> Vec<u8>; 9] = [
        |text| text.into(),
        |text| text.replace('\n', "\r\n").trim_end().into(),
        |text| format!("# old Mac\n{text}").replace('\n', "\r").into(),
        |text| format!("\u{FEFF}{text}\x1A").into(),
        |text| text.replace('\n', "\n\u{FEFF}").into(),
        |text| utf16(text, u16::to_le_bytes),
        |text| utf16(text, u16::to_be_bytes),
        |text| text.replace("red", "rød").chars().map(|letter| letter as u8).collect(),
        |text| text.to_uppercase().into(),
    ];
    savers.iter().for_each(|save| assert_reads_as_clean(save(MODEL), save(LIBRARY)));
}

#[test]
fn blanks_comments_and_spellings_change_nothing() {
    let edits = [
        (" ", "\t"),
        (" ", "   "),
        (" ", "\u{A0}"),
        (" ", " \\\r\n"),
        ("\n", "  \n\n  "),
        ("\n", " # a note\n"),
        ("\n", "#note\n"),
        ("\n", "\n# from C:\\models\\\n"),
        ("red", "Material #25"),
        ("0.", "0,"),
        ("0.", "+."),
        ("1.5", "15E-001"),
        ("1.5", "0.15D+01"),
        ("1.5", "1.5f"),
        ("-2", "−2."),
        ("1.5 0 0", "1.5, 0, 0"),
        ("1.5 0 0", "1,5;0;0"),
        ("0 0.25 -2", "0,0.25,-2"),
        ("0 0 1", "0,0,1"),
        ("-2", "-2 0.5"),
        ("vt 0.5 0", "vt 0.5"),
        ("vt 0.5 0", "vt 0.5 0 0"),
        ("1/1/1 2/1/1 3/1/1", "-3/-1/-1 -2/-1/-1 -1/-1/-1"),
        ("1/1/1 2/1/1 3/1/1", "1.0/1.0/1.0, 2 / 1 / 1, +3/1/1"),
        ("usemtl", "l 1 2 3\np 1\nvp 0.5\ng\no a b\ns off\nusemtl"),
    ];
    for (from, to) in edits {
        assert_reads_as_clean(MODEL.replace(from, to), LIBRARY.replace(from, to));
    }
}

#[test]
fn statements_may_come_in_any_order() {
    let lines: Vec<_> = MODEL.lines().collect();
    assert_reads_as_clean([&lines[1..], &lines[..1]].concat().join("\n"), LIBRARY);
    assert_reads_as_clean([&lines[6..], &lines[..6]].concat().join("\n"), LIBRARY);
}

#[test]
fn a_corner_never_borrows_from_another() {
    let mixed = scene(&format!("{SQUARE}vt 0.5 0.5\nvn 0 1 0\nf 1/1/1 2 3//1\nf 1 3 4\nf 1/0/1 2/0/1 4/1/0"));
    let given: Vec<_> = corners(&mixed).iter().map(|corner| (corner.1.x * 2.0 + corner.2.y * 2.0) as u8).collect();
    // 1 for texture coordinates, plus 2 for a normal.
    assert_eq!(given, [3, 0, 2, 0, 0, 0, 2, 2, 1]);

    let bare = scene(&format!("{SQUARE}f 1/1/1 2/2/2 3/3/3"));
    assert!(bare.meshes[0].uvs.is_empty() && bare.meshes[0].normals.is_empty());
}

#[test]
fn broken_vertices_are_passed_on_for_the_builder_to_count() {
    let scene = scene(&format!("{SQUARE}v nan inf 0\nv 1.#QNAN -1.#IND00 -nan(ind)\nf 1 2 5\nf 1 2 3 6\nf 1 1 2"));
    assert_eq!(scene.triangles().map(|triangle| triangle.is_finite()).collect::<Vec<_>>(), [false, true, false, true]);
    load(format!("{SQUARE}v 3.4e38 0 0\nf 1 2 3"), "").unwrap().scene.validate().unwrap();
}

#[test]
fn polygons_are_covered_exactly_and_keep_their_winding() {
    let arrow = [[0, 0], [2, 1], [4, 0], [2, 4]].as_slice();
    let letter_u = &[[0, 0], [1, 0], [3, 0], [3, 3], [2, 3], [2, 1], [1, 1], [1, 3], [0, 3]];
    let frame = &[[0, 0], [3, 0], [3, 3], [0, 3], [0, 0], [1, 1], [1, 2], [2, 2], [2, 1], [1, 1]];
    let planes =
        [[Vec3::X, Vec3::Y], [Vec3::Z, Vec3::Y], [Vec3::X, Vec3::Z], [vec3(1.0, 2.0, 0.0), vec3(0.0, 1.0, 4.0)]];
    for (outline, area) in [(arrow, 6.0), (letter_u, 7.0), (frame, 8.0)] {
        for ([x, y], first) in planes.into_iter().flat_map(|plane| (0..outline.len()).map(move |first| (plane, first)))
        {
            let points = outline.iter().map(|&[a, b]| a as f32 * x + b as f32 * y);
            let vertices: String = points.map(|point| format!("v {} {} {}\n", point.x, point.y, point.z)).collect();
            let face: String = (0..outline.len()).map(|at| format!(" {}", (first + at) % outline.len() + 1)).collect();
            // Whole coordinates make every area exact.
            let normal = x.cross(y);
            let areas: Vec<f32> = (scene(&format!("{vertices}f{face}")).triangles())
                .map(|triangle| (triangle.0[1] - triangle.0[0]).cross(triangle.0[2] - triangle.0[0]))
                .map(|cross| cross.dot(normal) / normal.length_squared() / 2.0)
                .collect();
            assert!(areas.iter().all(|&area| area > 0.0) && areas.iter().sum::<f32>() == area, "f{face}: {areas:?}");
        }
    }
}

#[test]
fn smoothing_groups_join_across_materials_but_not_across_groups() {
    let ridge = "v 0 0 1\nv 0 1 1\nv -1 0 0\nv 1 0 0\nvn 0 0 0\nvn 0 1 0\n";
    let at_ridge = |faces: &str| corners(&scene(&format!("{ridge}{faces}")))[0].2;
    let cases = [
        ("f 1 2 3\nf 1 4 2", Vec3::ZERO),
        ("s 1\ns off\nf 1 2 3\nf 1 4 2", Vec3::ZERO),
        ("s 1\nf 1 2 3\nusemtl other\nf 1 4 2", Vec3::Z),
        ("s on\nf 1//1 2//1 3//1\nf 1//1 4//1 2//1", Vec3::Z),
        ("s 1\nf 1 2 3\ns 2\nf 1 4 2", vec3(-1.0, 0.0, 1.0).normalize()),
        ("s 1\nf 1//2 2//2 3//2\nf 1 4 2", Vec3::Y),
    ];
    for (faces, expected) in cases {
        assert!(at_ridge(faces).abs_diff_eq(expected, 1e-6), "{faces}: {}", at_ridge(faces));
    }
}

#[test]
fn vertex_colours_are_srgb_on_either_scale_and_white_where_missing() {
    let forms = [
        "v 1 0 0 1 0.2 0\nv 0 1 0 0 0 1",
        "v 1 0 0 255 51 0 255\nv 0 1 0 0 0 255 255",
        "v 1 0 0\nv 0 1 0\n# ZBrush\n#MRGB ffff3300\n#MRGB ff0000ff",
    ];
    for form in forms {
        let scene = scene(&format!("v 0 0 0\n{form}\nf 1 2 3"));
        let expected = [Vec4::ONE, Vec4::new(1.0, 0.033105, 0.0, 1.0), Vec4::new(0.0, 0.0, 1.0, 1.0)];
        assert!((0..3).all(|at| scene.meshes[0].colors[at].abs_diff_eq(expected[at], 1e-6)), "{form}");
        assert_eq!(scene.materials[0].color.value, Vec3::ONE);
    }
}

#[test]
fn a_long_file_keeps_its_order_its_shared_vertices_and_its_line_numbers() {
    let count = 100_000;
    let vertices: String = (0..count + 2).map(|at| format!("v {at} {} 0\r\n", at % 2)).collect();
    let faces: String = (1..=count).map(|at| format!("f {at} {} {}\r\n", at + 1, at + 2)).collect();
    let strip = scene(&format!("{vertices}{faces}"));
    assert!(strip.triangles().map(|triangle| triangle.0[0].x as usize).eq(0..count));
    assert!(strip.meshes.len() == 1 && strip.meshes[0].positions.len() < count + 10);
    assert_eq!(load(format!("{vertices}{faces}v"), "").unwrap_err().line, Some(2 * count + 3));
}

#[test]
fn faults_name_their_line_and_cause() {
    let cases = [
        ("f 1 2 9\nf 1 2 3", 5, "vertex 9, but only 4"),
        ("f 0 1 2", 5, "count from 1"),
        ("f -1 -2 -5", 5, "vertex -5"),
        ("f 1 2 99999999999999999999", 5, "expected a corner"),
        ("vt 0 0\nf 1/1 2/7 3/1", 6, "texture coordinate 7"),
        ("vn 0 0 1\nf 1//1 \\\n2//1 3//2", 6, "normal 2"),
        ("f 1 2 3\nf 3 2", 6, "ends in the middle"),
        ("vn 0 0 1\nf 1//1 2//1 3/", 6, "ends in the middle"),
        ("f 1 2 x", 5, "`x`"),
        ("f 1 2 3.5", 5, "`3.5`"),
        ("v 0,5,0,5,0", 5, "commas"),
        ("v 1,000.5 0 0", 5, "`1,000.5`"),
        ("v 1 O 0", 5, "`O`"),
        ("v 0 -2e18 1\nf 1 2 5", 5, "past the limit"),
        ("v 1 0", 5, "expected 3 numbers, found 2"),
        ("f 1 2 3\n4", 6, "expected a keyword"),
        ("f 1 2 3\n\0\0\0\0", 6, "binary"),
        ("cstype bezier\nsurf 0 1 0 1 1 2 3 4", 6, "free-form"),
        ("<html>", 5, "`<html>`"),
    ];
    for (tail, line, cause) in cases {
        let error = load(format!("{SQUARE}{tail}"), "").unwrap_err();
        assert!(error.line == Some(line) && error.message.contains(cause), "{tail}: {error}");
    }
    for model in [b"".as_slice(), SQUARE.as_bytes(), &png(&[[0; 4]])] {
        assert!(load(model, "").unwrap_err().to_string().contains("model.obj:"));
    }
    let huge = format!("{SQUARE}f{}", " 1".repeat(leaftrace::limits::MAX_POLYGON_CORNERS + 1));
    assert!(load(huge, "").unwrap_err().message.contains("limit"));
}

#[test]
fn what_is_left_out_is_warned_of_once() {
    let loaded = load(format!("{SQUARE}f 1 2\nf 2 3\nMy model\nby me\nf 1 2 3"), "").unwrap();
    assert_eq!(loaded.warnings.iter().map(|warning| warning.line).collect::<Vec<_>>(), [Some(5), Some(7)]);
    assert_eq!(loaded.scene.triangle_count(), 1);
}

#[test]
fn a_model_in_map_coordinates_is_said_to_be_rounded() {
    for (north, warns) in [(5_412_345, true), (345, false)] {
        let loaded = load(format!("v 0 {north} 0\nv 4 {north} 0\nv 0 {north} 4\nf 1 2 3\n"), "").unwrap();
        assert_eq!(loaded.warnings.iter().any(|warning| warning.message.contains("rounded to steps")), warns);
    }
}

#[test]
fn damaged_models_never_panic() {
    let model = format!(
        "{MODEL}{SQUARE}v 2 0,5 1 0.2 0.4 1\n#MRGB ff102030\nvt 0.1\nvn 0 0 0\n\
         s 1\nusemtl a #1 # b\nf 4 5 8 6 \\\n7 2\n\
         f -1//2 -2//1 9//1\nv 1e-3 2. 3\nmtllib model.obj \"m.mtl\"\ns off\nf 1/2 5/1 6/2 7\n"
    );
    let folder = Folder::new();
    folder.write("m.mtl", LIBRARY);
    mutate(model.as_bytes(), 3000, |bytes| {
        let path = folder.write("model.obj", bytes);
        sound::assert_sound(&path, formats::load(&path));
    });
}
