//! Gives libFuzzer's inputs to the reader of the format named by `FORMAT`. docs/ARCHITECTURE.md says how to run it.

#![no_main]

#[path = "../../tests/files/sound.rs"]
mod sound;

use std::path::{Path, PathBuf};
use std::sync::LazyLock;

use leaftrace::formats::{images, load};
use leaftrace::regression::suite::Case;
use leaftrace::{Engine, Scene};
use tempfile::TempDir;

static FORMAT: LazyLock<String> = LazyLock::new(|| std::env::var("FORMAT").expect("FORMAT names a format"));
static RENDERS: LazyLock<bool> = LazyLock::new(|| std::env::var_os("RENDER").is_some());
static FOLDER: LazyLock<TempDir> = LazyLock::new(|| TempDir::new().unwrap());

const MODEL: &str = "mtllib m.mtl\nv 0 0 0\nv 1 0 0\nv 0 1 0\nv 0 0 1\nvt 0 0\nvt 1 0\nvt 0 1\n\
                     usemtl a\nf 1/1 2/2 3/3\nusemtl b\nf 1/1 3/2 4/3\n";

libfuzzer_sys::fuzz_target!(init: set_up(), |bytes: &[u8]| match FORMAT.as_str() {
    "picture" => drop(images::decode_image(bytes, Path::new("picture"))),
    "film" => drop(leaftrace::render::merge(&[write("a.film", &sealed_film(bytes))])),
    "ref" => {
        write("room.hits.ref", &sealed_reference(bytes));
        let [scene, rays] = ["room.toml", "room.rays"].map(|name| FOLDER.path().join(name));
        Case { scene, rays: Some(rays) }.test(&Engine::default());
    }
    "mtl" => {
        write("m.mtl", bytes);
        open(&FOLDER.path().join("room.obj"));
    }
    extension => open(&write(&format!("input.{extension}"), bytes)),
});

/// Writes the files that inputs may name.
fn set_up() {
    // On one thread, an input always takes the same path through the code.
    rayon::ThreadPoolBuilder::new().num_threads(1).use_current_thread().build_global().unwrap();
    write("room.obj", MODEL.as_bytes());
    write("room.toml", b"[[mesh]]\nfile = 'room.obj'\n");
    write("room.rays", [0.2, 0.2, 2.0, 0.0, 0.0, 0.0, -1.0, 9.0].map(f32::to_le_bytes).as_flattened());
    write("m.mtl", b"newmtl a\nmap_Kd wood.png\nnewmtl b\nKe 1 2 3\n");
    write("wood.png", b"P3 2 1 255 200 100 50 128 128 255 ");
    write("leaf.png", b"P2 1 2 255 0 255 ");
    write("sky.hdr", b"#?RADIANCE\nFORMAT=32-bit_rle_rgbe\n\n-Y 1 +X 1\n\x80\x80\x80\x81");
}

fn write(name: &str, bytes: &[u8]) -> PathBuf {
    let path = FOLDER.path().join(name);
    std::fs::write(&path, bytes).unwrap();
    path
}

fn open(path: &Path) {
    let loaded = load(path);
    if *RENDERS && let Ok(loaded) = &loaded {
        render(loaded.scene.clone());
    }
    sound::assert_sound(path, loaded);
}

/// What a reader lets through must give a picture.
fn render(mut scene: Scene) {
    let settings = &mut scene.settings;
    (settings.width, settings.height, settings.samples, settings.crop) = (4, 4, 1, None);
    let picture = leaftrace::render(&scene).unwrap();
    assert!(picture.radiance.as_flattened().iter().all(|value| value.is_finite() && *value >= 0.0));
}

/// Puts right the two checksums, which would stop nearly every input.
fn sealed_film(bytes: &[u8]) -> Vec<u8> {
    let length = bytes.get(12..16).map_or(0, |length| u32::from_le_bytes(length.try_into().unwrap()));
    let (head, rest) = bytes.split_at(bytes.len().min(16 + length as usize));
    let body = rest.get(32..rest.len().saturating_sub(32)).unwrap_or_default();
    [head, blake3::hash(head).as_bytes(), body, blake3::hash(&[head, body].concat()).as_bytes()].concat()
}

/// A reference that holds these tables.
fn sealed_reference(tables: &[u8]) -> Vec<u8> {
    let body = [&b"LEAFREF\0\x01\0\0\0"[..], &miniz_oxide::deflate::compress_to_vec_zlib(tables, 0)].concat();
    [&body[..], blake3::hash(&body).as_bytes()].concat()
}
