//! PLY files in every encoding give the same mesh, or an error that says where they are wrong.

mod files;
#[path = "files/sound.rs"]
mod sound;

use files::{Folder, mutate, png};
use leaftrace::Result;
use leaftrace::formats::{self, Loaded};
use leaftrace::glam::{Vec3, Vec4, vec2, vec3};

const POSITIONS: &str = "element vertex 4\nproperty float x\nproperty float y\nproperty float z\n";
const FACES: &str = "element face 1\nproperty list uchar int vertex_indices\n";
const SQUARE: &str = "0 0 0\n1 0 0\n1 1 0\n0 1 0.5\n";

fn load(bytes: impl AsRef<[u8]>) -> Result<Loaded> {
    let folder = Folder::new();
    folder.write("skin 1.png", png(&[[255; 4]]));
    formats::load(folder.write("model.ply", bytes))
}

fn text(header: &str, body: &str) -> String {
    format!("ply\nformat ascii 1.0\n{header}end_header\n{body}")
}

fn square() -> String {
    text(&format!("{POSITIONS}{FACES}"), &format!("{SQUARE}4 0 1 2 3\n"))
}

/// The square with a property of each type. Its data starts with a line feed, which must not be taken for the header's.
fn binary(big_endian: bool, line_end: &str) -> Vec<u8> {
    let order = if big_endian { "big" } else { "little" };
    let header = format!(
        "ply\nformat binary_{order}_endian 1.0\nelement vertex 4\nproperty char flags\nproperty short x\n\
         property double y\nproperty float z\nproperty ushort quality\nelement edge 1\nproperty int length\n\
         element face 1\nproperty list uchar uint vertex_index\nend_header\n"
    );
    let mut values: Vec<Vec<u8>> = Vec::new();
    for (x, y, z) in [(0_i16, 0.0_f64, 0.0_f32), (1, 0.0, 0.0), (1, 1.0, 0.0), (0, 1.0, 0.5)] {
        values.extend([
            vec![b'\n'],
            x.to_le_bytes().into(),
            y.to_le_bytes().into(),
            z.to_le_bytes().into(),
            vec![7; 2],
        ]);
    }
    values.extend([vec![7; 4], vec![4]]);
    values.extend((0..4_u32).map(|index| index.to_le_bytes().into()));
    if big_endian {
        values.iter_mut().for_each(|value| value.reverse());
    }
    [header.replace('\n', line_end).into_bytes(), values.concat()].concat()
}

#[test]
fn every_encoding_and_habit_gives_the_same_square() {
    let edits = [
        ("\n", "\r\n"),
        ("\n", "\r"),
        ("\n", " \n\n  "),
        (" ", "\t"),
        ("ply", "\u{FEFF}PLY"),
        ("0.5", ".5"),
        ("0.5", "0,5"),
        ("float", "float32"),
        ("\nproperty", " # a note\n# another\nproperty"),
        ("element face", "comment größe, before end_header\nelement nothing 99999999999\nelement face"),
    ];
    let mut forms: Vec<Vec<u8>> = edits.iter().map(|(from, to)| square().replace(from, to).into()).collect();
    forms.push(format!("\u{FEFF}{}", square()).encode_utf16().flat_map(u16::to_le_bytes).collect());
    forms.push(text(&format!("{FACES}{POSITIONS}"), &format!("4 0 1 2 3\n{SQUARE}")).into());
    forms.extend([binary(false, "\n"), binary(true, "\n"), binary(false, "\r\n"), binary(false, "\r")]);
    for form in forms {
        let loaded = load(&form).unwrap_or_else(|error| panic!("{error} for {}", form.escape_ascii()));
        let mesh = &loaded.scene.meshes[0];
        assert_eq!(mesh.positions, [Vec3::ZERO, Vec3::X, vec3(1.0, 1.0, 0.0), vec3(0.0, 1.0, 0.5)]);
        assert_eq!(mesh.triangles, [[0, 1, 2], [0, 2, 3]]);
    }
}

#[test]
fn normals_coordinates_and_colours_come_under_any_of_their_names() {
    let forms = [
        ("s t", "uchar", "red green blue", "255 51 0"),
        ("u v", "float", "r g b", "1 0.2 0"),
        ("texture_u texture_v", "float", "diffuse_red diffuse_green diffuse_blue", "255 51 0"),
        ("S T", "ushort", "Red Green Blue", "65535 13107 0"),
    ];
    for (uv, kind, color, values) in forms {
        let declare =
            |kind, names: &str| names.split(' ').map(|name| format!("property {kind} {name}\n")).collect::<String>();
        let header = [POSITIONS, &declare("float", &format!("nx ny nz {uv}")), &declare(kind, color), FACES].concat();
        let body = SQUARE.replace('\n', &format!(" 0 1 0 0.25 0.75 {values}\n")) + "3 0 1 2";
        let scene = load(text(&header, &body)).unwrap().scene;
        let mesh = &scene.meshes[0];
        assert_eq!(
            (mesh.normals[3], mesh.uvs[3], scene.materials[0].color.value),
            (Vec3::Y, vec2(0.25, 0.75), Vec3::ONE)
        );
        assert!(mesh.colors[3].abs_diff_eq(Vec4::new(1.0, 0.033105, 0.0, 1.0), 1e-6), "{color}: {}", mesh.colors[3]);
    }
}

fn scan() -> String {
    let faces = FACES.replace('1', "3") + "property list uchar float texcoord\nproperty int texnumber\n";
    let body = "3 0 1 2 6 0 0 1 0 1 1 0\n3 0 2 3 6 0.5 0.5 1 1 0 1 0\n3 1 2 3 0 1\n";
    text(
        &format!("comment TextureFile Skin 1.png\ncomment TextureFile gone.png\n{POSITIONS}{faces}"),
        &format!("{SQUARE}{body}"),
    )
}

#[test]
fn a_scan_gets_its_textures_and_splits_vertices_only_at_seams() {
    let Loaded { scene, warnings } = load(scan()).unwrap();
    assert_eq!(scene.meshes[0].triangles, [[0, 1, 2], [3, 2, 4]]);
    assert_eq!(scene.meshes[0].uvs[3], vec2(0.5, 0.5));
    let textured: Vec<_> =
        scene.meshes.iter().map(|mesh| scene.materials[mesh.material].color.texture.is_some()).collect();
    assert_eq!(textured, [true, false]);
    assert!(matches!(&warnings[..], [warning] if warning.message.contains("`gone.png`")));
}

#[test]
fn face_colours_do_not_bleed() {
    let faces = FACES.replace('1', "2") + "property uchar red\nproperty uchar green\nproperty uchar blue\n";
    let loaded = load(text(&format!("{POSITIONS}{faces}"), &format!("{SQUARE}3 0 1 2 255 0 0\n3 0 2 3 0 0 255")));
    let reds: Vec<_> = loaded.unwrap().scene.meshes[0].colors.iter().map(|color| color.x).collect();
    assert_eq!(reds, [1.0, 1.0, 1.0, 0.0, 0.0, 0.0]);
}

fn strips() -> String {
    text(&format!("{POSITIONS}{}", FACES.replace("face", "tristrips")), &format!("{SQUARE}9 0 1 3 2 -1 1 2 3 3"))
}

#[test]
fn strips_keep_their_winding() {
    assert_eq!(load(strips()).unwrap().scene.meshes[0].triangles, [[0, 1, 3], [3, 1, 2], [1, 2, 3]]);
}

#[test]
fn faults_name_their_line_and_cause() {
    let cases = [
        ("ply", "<html>", Some(1), "expected `ply`"),
        ("float y", "real y", Some(5), "`property real y`"),
        ("float y", "float x", Some(5), "repeats"),
        ("float y", "float w", Some(9), "no `x`, `y` and `z`"),
        ("end_header", "", Some(14), "`end_header`"),
        ("1 1 0", "1 I 0", Some(12), "vertex 3 of 4: expected a number, found `I`"),
        ("1 1 0", "1 1", Some(12), "fewer numbers"),
        ("1 1 0", "1 2e18 0", Some(14), "vertex 2, which is past the limit"),
        ("2 3\n", "2 4\n", Some(14), "uses vertex 4"),
        ("2 3\n", "2 -1\n", Some(14), "uses vertex -1"),
        ("2 3\n", "2 3\n3 0 1 2\n", Some(15), "more than the header declares"),
        ("4 0 1", "4000000000 0 1", Some(14), "fewer numbers"),
        ("vertex 4", "vertex 299999999", Some(14), "more than the header declares"),
        ("face 1", "face 99999999", Some(14), "face 2 of 99999999: the file ends early"),
        ("face 1", "face 4000000000", Some(9), "limit"),
        ("4 0 1 2 3", "2 0 1", None, "no faces"),
    ];
    for (from, to, line, cause) in cases {
        let error = load(square().replace(from, to)).unwrap_err();
        assert!(error.line == line && error.message.contains(cause), "{to}: {error}");
    }
    let whole = binary(false, "\n");
    assert!((0..whole.len()).all(|length| load(&whole[..length]).is_err()));
}

#[test]
fn a_vertex_past_the_limit_is_refused_with_its_line_even_after_the_faces() {
    let text = "ply\nformat ascii 1.0\nelement face 1\nproperty list uchar int vertex_indices\nelement vertex 4\n\
                property float x\nproperty float y\nproperty float z\nend_header\n3 0 1 2\n0 0 0\n1 0 0\n0 1 0\n1e20 0 1\n";
    assert!(load(text).is_ok(), "no face uses it");
    assert_eq!(load(text.replace("3 0 1 2", "3 0 1 3")).unwrap_err().line, Some(14));
}

#[test]
fn a_label_of_64_bits_is_stepped_over() {
    let header = "ply\nformat binary_little_endian 1.0\nelement vertex 3\nproperty int64 label\nproperty uchar x\n\
                  property uchar y\nproperty uchar z\nelement face 1\nproperty list uchar uchar vertex_indices\nend_header\n";
    let vertices = [[0, 0, 0], [1, 0, 0], [0, 2, 0]].map(|place| [&[0xFF; 8][..], &place].concat()).concat();
    let scene = load([header.as_bytes(), &vertices, &[3, 0, 1, 2]].concat()).unwrap().scene;
    assert_eq!(scene.bounds().max.to_array(), [1.0, 2.0, 0.0]);
}

#[test]
fn damaged_files_never_panic() {
    let folder = Folder::new();
    for original in [square().into(), scan().into(), strips().into(), binary(true, "\n")] {
        mutate(&original, 1500, |bytes| {
            let path = folder.write("model.ply", bytes);
            sound::assert_sound(&path, formats::load(&path));
        });
    }
}
