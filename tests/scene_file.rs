//! The TOML scene file, and the shapes and transforms that it offers.

mod files;
#[path = "files/reword.rs"]
mod reword;
#[path = "files/sound.rs"]
mod sound;

use std::collections::HashMap;

use files::{Folder, png};
use leaftrace::formats::{Loaded, load};
use leaftrace::glam::{Affine3A, Vec2, Vec3, Vec4, vec2, vec3};
use leaftrace::scene::*;
use leaftrace::{Result, Triangle};
use reword::{reword, survive};

const MANUAL: &str = include_str!("../docs/scene-file.md");
const QUAD: &str = "[[mesh]]\nshape = 'quad'\n";

/// Holds every file that the tests and the manual name.
fn folder() -> Folder {
    let folder = Folder::new();
    for name in ["room.obj", "new é/table top.obj", "new é/unit.obj"] {
        folder.write(name, "v 0 0 0\nv 1 0 0\nv 0 1 0\nusemtl Floor\nf 1 2 3\nusemtl Wall\nf 3 2 1\n");
    }
    folder.write("sky.hdr", b"#?RADIANCE\nFORMAT=32-bit_rle_rgbe\n\n-Y 1 +X 1\n\x80\x80\x80\x81");
    folder.write("broken.png", "not a picture");
    folder.write("wood.png", png(&[[255; 4]]));
    folder.write("leaf.png", png(&[[0; 4]]));
    folder
}

fn read(text: impl AsRef<[u8]>) -> Result<Loaded> {
    load(folder().write("scene.TOML", text))
}

fn scene(text: &str) -> Scene {
    read(text).unwrap().scene
}

fn material(keys: &str) -> Material {
    scene(&format!("{QUAD}material = 'm'\n[materials.m]\n{keys}")).materials.remove(0)
}

fn examples() -> Vec<&'static str> {
    MANUAL.split("```toml\n").skip(1).map(|rest| rest.split_once("```").unwrap().0).collect()
}

fn front(Triangle([a, b, c]): Triangle) -> Vec3 {
    (b - a).cross(c - a)
}

#[test]
fn the_manuals_examples_load_without_a_warning() {
    assert!(examples().len() > 5);
    for example in examples() {
        let loaded = read(format!("{example}{QUAD}")).unwrap_or_else(|error| panic!("{error} in\n{example}"));
        let own = |warning: &&leaftrace::Error| warning.path.as_ref().is_some_and(|path| path.ends_with("scene.TOML"));
        assert_eq!(loaded.warnings.iter().find(own), None);
    }
}

#[test]
fn camera_and_render_keys_arrive() {
    let scene = scene(&format!(
        "[camera]\neye = [1, 2, 3]\ntarget = [0, 0, 0]\nup = [0, 0, 2]\nfov = 50\naperture = 0.5\nfocus_distance = 4
        [render]\nwidth = 20\nheight = 10.0\nsamples = 1_000\nmax_bounces = 0\nseed = 0xff\nfilter = 'box'\nclamp = 5
        transparent = true\ncrop = [1, 2, 19, 3]\npasses = ['depth', 'albedo', 'depth']
        exposure = -1.5\ntone = 'ACES'\n{QUAD}"
    ));
    let pinhole = Camera::looking_at(vec3(1.0, 2.0, 3.0), Vec3::ZERO, 50.0);
    assert_eq!(scene.camera, Camera { up: 2.0 * Vec3::Z, aperture: 0.5, focus_distance: Some(4.0), ..pinhole });
    let settings = Settings {
        width: 20,
        height: 10,
        samples: 1000,
        max_bounces: Some(0),
        seed: 255,
        filter: Filter::Box,
        clamp: Some(5.0),
        transparent: true,
        crop: Some(Crop { x: 1, y: 2, width: 19, height: 3 }),
        passes: vec![Pass::Albedo, Pass::Depth],
    };
    assert_eq!((scene.settings, scene.look), (settings, Look { exposure: -1.5, tone: ToneCurve::Aces }));
}

#[test]
fn an_orthographic_plan_view_needs_no_up() {
    let camera =
        scene(&format!("{QUAD}[camera]\ntype = 'orthographic'\nheight = 3\neye = [0, 5, 0]\ntarget = [0, 0, 0]"))
            .camera;
    assert_eq!(camera.projection, Projection::Orthographic { height: Some(3.0) });
}

#[test]
fn lights_and_the_sky_arrive() {
    let scene = scene(&format!(
        "environment = {{ file = 'sky.hdr', color = [1, 2, 3], strength = 2, rotation = -90 }}
        light = [
            {{ type = 'sun', direction = [0, -2, 0], angle = 5, strength = 3 }},
            {{ type = 'point', position = [0, 1, 0], color = '#ff0000' }},
            {{ type = 'spot', position = [0, 1, 0], target = [4, 1, 0], outer_angle = 10 }},
        ]\n{QUAD}"
    ));
    let sky = scene.environment.unwrap();
    assert_eq!((sky.color, sky.rotation, sky.image.unwrap().width), (vec3(2.0, 4.0, 6.0), -90.0, 1));
    let lights = [
        Light::Sun { direction: Vec3::NEG_Y, irradiance: Vec3::splat(3.0), angle: 5.0 },
        Light::Point { position: Vec3::Y, intensity: Vec3::X },
        Light::Spot {
            position: Vec3::Y,
            direction: Vec3::X,
            intensity: Vec3::ONE,
            inner_angle: 8.0,
            outer_angle: 10.0,
        },
    ];
    assert_eq!(scene.lights, lights);
}

#[test]
fn a_scene_that_sets_its_own_light_gets_no_sky() {
    assert!(scene(&format!("{QUAD}material = {{ emission = 0.1 }}")).environment.is_none());
    assert!(scene(&format!("{QUAD}[[light]]\ntype = 'point'\nposition = [0, 9, 0]")).environment.is_none());
}

#[test]
fn material_keys_arrive() {
    let pbr = material(
        "type = 'pbr'\ncolor = [0.1, 0.2, 0.3]\nroughness = 0.4\nmetallic = 1\ntransmission = 0.6\nior = 2\nthin = true
        emission = [1, 2, 3]\nemission_strength = 2\none_sided = true\nopacity = 0.7\ncutoff = 0.8\nhide_back = true
        cut_away = true",
    );
    assert_eq!(
        (pbr.model, pbr.color.value, pbr.emission.value),
        (Model::Pbr, vec3(0.1, 0.2, 0.3), vec3(2.0, 4.0, 6.0))
    );
    assert_eq!(
        [pbr.roughness, pbr.metallic, pbr.transmission, pbr.opacity].map(|input| input.value),
        [0.4, 1.0, 0.6, 0.7]
    );
    assert!(pbr.thin && pbr.one_sided && pbr.hide_back && pbr.cut_away && pbr.ior == 2.0 && pbr.cutoff == Some(0.8));
    let glass = material("type = 'glass'");
    assert_eq!((glass.color.value, glass.roughness.value, glass.ior), (Vec3::ONE, 0.0, 1.5));
}

#[test]
fn texture_keys_arrive() {
    let metal = material(
        "type = 'metal'\nopacity = 'leaf.png'\nroughness = { file = 'wood.png', channel = 'blue' }
        bump = { file = 'wood.png', height = 0.5 }
        [materials.m.color]
        file = 'wood.png'\nfactor = 0.5\nscale = [2, 3]\nrotate = 90\noffset = 1
        wrap = ['clamp', 'mirror']\nnearest = true",
    );
    let (color, (roughness, channel)) = (metal.color.texture.unwrap(), metal.roughness.texture.unwrap());
    assert_eq!((metal.color.value, color.transform.transform_point2(Vec2::ONE)), (Vec3::splat(0.5), vec2(-2.0, 3.0)));
    assert!(color.nearest && color.wrap == [Wrap::Clamp, Wrap::Mirror]);
    assert!(std::sync::Arc::ptr_eq(&color.image, &roughness.image), "one file is decoded once");
    assert_eq!((channel, metal.opacity.texture.unwrap().1), (Channel::Blue, Channel::Alpha));
    assert!(matches!(metal.relief, Some(Relief::Bump { height: 0.5, .. })));
    assert_eq!(material("opacity = 'wood.png'").opacity.texture.unwrap().1, Channel::Red);
}

#[test]
fn materials_are_replaced_by_name_or_for_a_whole_mesh() {
    let Loaded { scene, warnings } = read(
        "mesh = [{ file = 'room.obj' }, { file = 'room.obj', material = { type = 'glass' } },
            { shape = 'box', material = 'Floor' }]
        materials.Floor.type = 'metal'
        materials.wal.type = 'pbr'",
    )
    .unwrap();
    let models: Vec<_> = scene.meshes.iter().map(|mesh| scene.materials[mesh.material].model).collect();
    assert_eq!(models, [Model::Metal, Model::Diffuse, Model::Glass, Model::Glass, Model::Metal]);
    let unused = warnings.last().unwrap();
    assert!(
        unused.line == Some(4) && unused.message.contains("`wal`") && unused.message.contains("`Wall`"),
        "{unused}"
    );
}

#[test]
fn a_mesh_is_scaled_then_turned_then_moved() {
    let corner =
        |keys| scene(&format!("[mesh]\nvertices = [[1, 1, 1], [0, 0, 0], [1, 0, 0]]\n{keys}")).meshes[0].positions[0];
    // (1, 2, 3) goes to (1, −3, 2) about X, to (2, −3, −1) about Y, and to (3, 2, −1) about Z. All of it is exact.
    assert_eq!(corner("translate = [10, 0, 0]\nrotate = [90, 90, -270]\nscale = [1, 2, 3]"), vec3(13.0, 2.0, -1.0));
    assert_eq!(corner("matrix = [[1, 2, 0, 10], [0, 1, 0, 20], [0, 0, 1, 30], [0, 0, 0, 1]]"), vec3(13.0, 21.0, 31.0));
}

#[test]
fn a_concave_face_is_covered_exactly() {
    let scene =
        scene("[[mesh]]\nvertices = [[0, 0, 0], [2, 1, 0], [4, 0, 0], [2, 3, 0]]\ncolors = [1, 1, 0, '#000000']");
    assert_eq!(scene.triangles().map(front).collect::<Vec<_>>(), [4.0 * Vec3::Z; 2]);
    assert_eq!(scene.meshes[0].colors[3], Vec4::W);
}

#[test]
fn a_normal_map_gets_tangents_that_split_at_a_mirror_seam() {
    let mesh = scene(
        "[[mesh]]\nvertices = [[0, 0, 0], [0, 1, 0], [1, 0, 0], [-1, 0, 0]]\nfaces = [[0, 2, 1], [0, 1, 3]]
        uvs = [[0, 0], [0, 1], [1, 0], [1, 0]]\nnormals = [[0, 0, 1], [0, 0, 1], [0, 0, 1], [0, 0, 1]]
        material.normal = 'wood.png'",
    )
    .meshes
    .remove(0);
    let tangents = |triangle: usize| mesh.triangles[triangle].map(|corner| mesh.tangents[corner as usize]);
    assert_eq!([tangents(0), tangents(1)], [[Vec4::X + Vec4::W; 3], [-Vec4::X - Vec4::W; 3]]);
    assert_eq!([mesh.positions.len(), mesh.normals.len(), mesh.uvs.len()], [6; 3]);
}

#[test]
fn solid_shapes_are_closed_and_face_outward_even_when_mirrored() {
    let mirror = Affine3A::from_scale(vec3(-1.0, 1.0, 1.0));
    for shape in [Mesh::cuboid(), Mesh::sphere(0), Mesh::sphere(7), Mesh::sphere(64)] {
        let uvs = |corners: [u32; 3]| Triangle(corners.map(|corner| shape.uvs[corner as usize].extend(0.0)));
        assert!(shape.triangles.iter().all(|&corners| front(uvs(corners)).z > 0.0), "a texture is mirrored");
        for mesh in [shape.clone(), shape.transformed(mirror)] {
            let mut edges = HashMap::new();
            for triangle in mesh.corners() {
                assert!(front(triangle).dot(triangle.0[0]) > 0.0);
                let [a, b, c] = triangle.0.map(|corner| (corner + Vec3::ZERO).to_array().map(f32::to_bits));
                [(a, b), (b, c), (c, a)].into_iter().for_each(|edge| *edges.entry(edge).or_insert(0) += 1);
            }
            assert!(edges.keys().all(|&(from, to)| edges.get(&(to, from)) == Some(&1)));
        }
    }
    assert!(Mesh::quad().corners().all(|triangle| front(triangle) == 4.0 * Vec3::Y));
}

#[test]
fn normals_stay_perpendicular_at_any_scale() {
    for size in [1e-15, 1.0, 1e15] {
        let slope = Mesh { normals: vec![vec3(1.0, 1.0, 0.0)], ..Mesh::default() };
        let normal = slope.transformed(Affine3A::from_scale(size * vec3(-4.0, 3.0, 1.0))).normals[0];
        assert!(normal.abs_diff_eq(vec3(-0.6, 0.8, 0.0), 1e-6), "{normal} at {size}");
    }
}

#[test]
fn files_as_people_save_them_give_the_same_scene() {
    let clean = "# A table\n[camera]\nfov = 40.0\n[[mesh]]\nfile = \"new é/table top.obj\"
        [[mesh]]\nfile = \"new é/unit.obj\"\n";
    let utf16 = format!("\u{feff}{clean}").encode_utf16().flat_map(u16::to_le_bytes).collect();
    let texts = [
        clean.replace('\n', "\r\n"),
        clean.replace('\n', "\r"),
        format!("\u{feff}{clean}"),
        clean.replace("40.0", "40"),
        clean.replace("fov = ", "\u{a0}fov\u{a0}=\u{a0}"),
        clean.replace('é', "\\u00e9"),
        clean.replace('é', "e\u{301}"),
        clean.replace("new é/", ".\\new é\\"),
        clean.replace('/', "\\\\"),
        clean.replace('/', "\\").replace('"', "'"),
        clean.replace("new é/table", "NEW É/Table"),
    ];
    for variant in texts.into_iter().map(String::into_bytes).chain([utf16]) {
        assert_eq!(format!("{:?}", read(variant).unwrap().scene), format!("{:?}", scene(clean)));
    }
}

#[test]
fn each_mistake_is_named_with_its_line() {
    // The mistake is always on the last line.
    for (text, cause) in [
        ("[camra]", "unknown key `camra`; the nearest known is `camera`"),
        ("[render]\nbounces = 3", "the nearest known is `max_bounces`"),
        ("[materials.a]\ncolour = 1", "the nearest known is `color`"),
        ("material.color = { file = 'wood.png', scael = 2 }", "the nearest known is `scale`"),
        ("[render]\nwidth = 0", "`width`: expected a whole number from 1 to 65536, found `0`"),
        ("[render]\nsamples = 1.5", "a whole number"),
        ("[render]\nheight = 60000\nwidth = 60000", "past the limit"),
        ("[render]\ncrop = [700, 0, 101, 1]", "within 800 × 600"),
        ("[render]\nfilter = 'gauss'", "choose from smooth, box"),
        ("[camera]\nfov = nan", "found `nan`"),
        ("[camera]\nfov = 180", "below 180"),
        ("[camera]\nfov = '40'", "found `'40'`"),
        ("[camera]\nfov = 36,5", "not valid TOML"),
        ("[camera]\neye = [1, 2]", "a list of 3"),
        ("[camera]\neye = [1, 2,\ninf]", "found `inf`"),
        ("[camera]\neye = [1, 2, 3]\ntarget = [1, 2, 3]", "the same point"),
        ("[camera]\neye = [0, 2, 0]\ntarget = [0, 0, 0]\nup = [0, 1, 0]", "lies along"),
        ("[camera]\ntype = 'orthographic'\nfov = 3", "`fov` does not apply"),
        ("[[light]]", "needs the key `type`"),
        ("[[light]]\ntype = 'sun'\ndirection = [0, 0, 0]", "not zero"),
        ("[[light]]\ntype = 'point'\nangle = 3", "does not apply to a point light"),
        ("[environment]\nstrength = -1", "from 0"),
        ("[environment]\nfile = 'lost.hdr'", "cannot find the file `lost.hdr`"),
        ("[environment]\nfile = 'broken.png'", "broken.png: cannot be read as a picture"),
        ("[materials.a]\ntype = 'plastic'", "one of \"diffuse\""),
        ("[materials.a]\ntype = 'metal'\nior = 2", "`ior` does not apply to a material of type \"metal\""),
        ("[materials.a]\ncolor = [255, 0, 0]", "from 0 to 1"),
        ("[materials.gold]\n[[mesh]]\nshape = 'box'\nmaterial = 'Gold'", "the nearest known is `gold`"),
        ("scale = [1, 0, 1]", "not zero"),
        ("shape = 'box'", "duplicate key"),
        ("[[mesh]]", "needs a `file`"),
        ("[[mesh]]\nfile = 'scene.TOML'", "of itself"),
        ("[[mesh]]\nfile = 'old/room.obj'", "did you mean"),
        ("[[mesh]]\nfile = 'wood.png'", ".obj, .gltf"),
        ("[[mesh]]\nvertices = [[0, 0, 0], [1, 0, 0], [0, 1, 0]]\nfaces = [[1, 2, 3]]", "from 0 to 2"),
        ("[[mesh]]\nvertices = [[0, 0, 0], [1, 0, 0], [0, 1, 0]]\nuvs = [[0, 0]]", "each of the 3"),
    ] {
        let error = read(format!("{QUAD}{text}")).unwrap_err();
        assert!(error.message.contains(cause) && error.line == Some(2 + text.lines().count()), "{error} for\n{text}");
    }
    assert!(read("").unwrap_err().message.contains("at least one [[mesh]]"));
}

#[test]
fn huge_scenes_are_refused_before_they_are_built() {
    let error = read("[[mesh]]\nshape = 'sphere'\nsegments = 8192\n".repeat(2)).unwrap_err();
    assert!(error.message.contains("past the limit") && error.line == Some(4), "{error}");
    assert!(
        read(format!("{QUAD}scale = 1e18\ntranslate = [1e18, 0, 0]")).unwrap_err().message.contains("past the limit")
    );
    assert!(read(format!("a = {}", "[".repeat(100_000))).is_err());
}

#[test]
fn mangled_scene_files_never_panic() {
    let extra = "[[mesh]]\nvertices = [[0, 0, 0], [1, 0, 0], [0, 1, 0]]\nuvs = [[0, 0], [1, 0], [0, 1]]
        normals = [[0, 0, 1], [0, 0, 1], [0, 0, 1]]\nmaterial.normal = \"wood.png\"\n";
    let (good, folder) = (Vec::from_iter(examples().iter().map(|example| format!("{example}{extra}"))), folder());
    let subtle = |random: &mut fastrand::Rng| reword(good[random.usize(..good.len())].as_bytes(), random);
    survive(good[good.len() - 1].as_bytes(), subtle, |bytes| folder.write("scene.toml", bytes));
}
