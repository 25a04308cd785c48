//! Pictures are found and decoded whatever they are called, and cannot lie about their size.

mod files;

use std::io::Cursor;
use std::path::Path;

use exr::prelude::{AnyChannel, AnyChannels, Encoding, FlatSamples, Layer, WritableImage, f16};
use files::{Folder, mutate, png};
use image::{DynamicImage, ImageFormat};
use leaftrace::Result;
use leaftrace::formats::{images, locate, text};
use leaftrace::scene::Texels;

fn decode(bytes: &[u8]) -> Result<Texels> {
    images::decode_image(bytes, Path::new("misnamed.jpg")).map(|image| image.texels)
}

fn encode(image: impl Into<DynamicImage>, format: ImageFormat) -> Vec<u8> {
    let mut bytes = Cursor::new(Vec::new());
    image.into().write_to(&mut bytes, format).unwrap();
    bytes.into_inner()
}

fn ramp(width: u32, height: u32) -> image::RgbImage {
    image::RgbImage::from_fn(width, height, |x, y| [x as u8, y as u8, 7].into())
}

/// An EXR file of two texels, with a channel for each name.
fn exr(channels: &[(&str, [f32; 2])]) -> Vec<u8> {
    let channel =
        |&(name, values): &(&str, [f32; 2])| AnyChannel::new(name, FlatSamples::F16(values.map(f16::from_f32).into()));
    let channels = AnyChannels::sort(channels.iter().map(channel).collect());
    let mut bytes = Cursor::new(Vec::new());
    let layer = Layer::new((1, 2), Default::default(), Encoding::SMALL_LOSSLESS, channels);
    exr::image::Image::from_layer(layer).write().non_parallel().to_buffered(&mut bytes).unwrap();
    bytes.into_inner()
}

const RADIANCE: &[u8] = b"#?RGBE\nFORMAT=32-bit_rle_rgbe\n\n-Y 1 +X 1\n\x80\x40\x20\x82";

#[test]
fn the_content_decides_the_format_and_the_depth() {
    let expected = Texels::Bytes(ramp(50, 30).pixels().map(|texel| [texel[0], texel[1], 7, 255]).collect());
    for format in [ImageFormat::Png, ImageFormat::Tga, ImageFormat::Bmp, ImageFormat::Tiff, ImageFormat::WebP] {
        assert!(decode(&encode(ramp(50, 30), format)).unwrap() == expected, "{format:?}");
    }
    let deep = image::ImageBuffer::from_pixel(1, 1, image::LumaA([300_u16, 9]));
    assert!(decode(&encode(deep, ImageFormat::Png)).unwrap() == Texels::Words(vec![[300, 300, 300, 9]]));
    assert!(decode(RADIANCE).unwrap() == Texels::Floats(vec![[2.0, 1.0, 0.5, 1.0]]));
}

#[test]
fn exr_channels_may_be_grey_or_in_a_layer_and_come_out_finite() {
    let grey = exr(&[("Y", [f32::INFINITY, f32::NAN])]);
    assert!(decode(&grey).unwrap() == Texels::Floats(vec![[65504.0, 65504.0, 65504.0, 1.0], [0.0, 0.0, 0.0, 1.0]]));
    let names = ["V.AO.R", "V.AO.G", "V.AO.B", "V.Combined.R", "V.Combined.G", "V.Combined.B", "V.Combined.A"];
    let layers: Vec<_> = names.into_iter().zip(0_u8..).map(|(name, value)| (name, [value.into(); 2])).collect();
    assert!(decode(&exr(&layers)).unwrap() == Texels::Floats(vec![[3.0, 4.0, 5.0, 6.0]; 2]));
}

#[test]
fn a_size_that_the_file_cannot_hold_is_refused() {
    let radiance = |size: &str| format!("#?RADIANCE\n\n{size}\n").into_bytes();
    let mut jpeg = encode(ramp(8, 8), ImageFormat::Jpeg);
    let frame = jpeg.windows(2).position(|marker| marker == [0xFF, 0xC0]).unwrap();
    jpeg[frame + 5..frame + 9].fill(0x10);
    let cases = [
        (radiance("-Y 1 +X 60000000"), "a side"),
        (radiance("-Y 40000 +X 40000"), "limit"),
        (radiance("-Y 16384 +X 16384"), "cannot hold"),
        (jpeg, "cannot hold"),
    ];
    for (bytes, cause) in cases {
        let error = decode(&bytes).err().unwrap().to_string();
        assert!(error.starts_with("misnamed.jpg: ") && error.contains(cause), "{error}");
    }
}

#[test]
fn half_a_picture_is_refused() {
    for format in [ImageFormat::Png, ImageFormat::Jpeg, ImageFormat::Tga] {
        let bytes = encode(ramp(200, 200), format);
        assert!(decode(&bytes).is_ok() && decode(&bytes[..bytes.len() / 2]).is_err(), "{format:?}");
    }
}

#[test]
fn damaged_pictures_never_panic() {
    let formats = [ImageFormat::Jpeg, ImageFormat::Tga, ImageFormat::Bmp, ImageFormat::Tiff, ImageFormat::WebP];
    let others = [png(&[[1; 4]; 3]), RADIANCE.into(), exr(&[("Y", [1.0, 2.0]), ("A", [1.0; 2])])];
    for original in formats.map(|format| encode(ramp(5, 3), format)).into_iter().chain(others) {
        mutate(&original, 200, |bytes| {
            if let Ok(image) = images::decode_image(bytes, Path::new("")) {
                let count = match image.texels {
                    Texels::Bytes(texels) => texels.len(),
                    Texels::Words(texels) => texels.len(),
                    Texels::Floats(texels) => texels.len(),
                };
                assert!(count > 0 && count == image.width as usize * image.height as usize);
            }
        });
    }
}

#[test]
fn paths_from_other_machines_are_found_and_nothing_else_is() {
    let folder = Folder::new();
    let wanted = folder.write("Textures/Grün wood.png", "");
    let root = wanted.ancestors().nth(2).unwrap();
    let find = |written| locate::Finder::default().find(root, written);
    let found = [
        "Textures/Grün wood.png",
        ".\\textures\\\\GRÜN WOOD.PNG",
        "C:\\Users\\me\\Textures\\Grün wood.png",
        "/home/me/old/Grün wood.png",
        "\"Gr\u{FFFD}n wood.png\"",
        "'Gru\u{308}n_wood.png'",
        "file:///C:/Gr%C3%BCn%20wood.png",
        "Grün wood.TGA",
        "Grün wood.dds",
    ];
    for written in found {
        assert!(find(written).is_some_and(|path| path.is_file()), "{written}");
    }
    folder.write("Textures/Grün wood.dds", "");
    assert_eq!(find("Textures/Grün wood.dds").as_ref(), Some(&wanted), "a copy that can be decoded wins");
    let elsewhere = locate::Finder::default().find(Path::new("nowhere"), &wanted.to_str().unwrap().to_uppercase());
    assert_eq!(elsewhere.as_ref(), Some(&wanted), "an absolute path in the wrong case");
    for written in ["", "Textures", "Grän wood.png", "wood.png", "Grün wood.bin"] {
        assert_eq!(find(written), None, "{written}");
    }
    folder.write("Grün wood.jpg", "");
    assert_eq!(find("Grün wood.png").as_ref(), Some(&wanted), "its own extension wins");
    folder.write("Textures/grün_wood.png", "");
    assert_eq!(find("GRÜN WOOD.PNG").unwrap().extension().unwrap(), "jpg", "of two namesakes, neither is taken");
    assert!(text::read(root).unwrap_err().message.contains("not a regular file"));
}
