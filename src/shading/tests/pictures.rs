//! Whole pictures, bit by bit. These are unit tests because those alone get a 16-lane instruction set on any AVX2 CPU.

use std::sync::Arc;

use fastrand::Rng;
use glam::{Affine3A, Quat, Vec2, Vec3, Vec4};

use crate::scene::*;
use crate::{Engine, InstructionSet, Picture, Renderer};

/// Makes scenes that use every feature at once. A nasty one also takes values from the ends of their ranges.
struct Jumble {
    random: Rng,
    nasty: bool,
}

impl Jumble {
    fn number(&mut self, low: f32, high: f32, extremes: &[f32]) -> f32 {
        let extreme = self.random.choice(extremes).filter(|_| self.nasty && self.random.u8(..3) == 0);
        extreme.copied().unwrap_or(low + (high - low) * self.random.f32())
    }

    fn vector(&mut self, low: f32, high: f32, extremes: &[f32]) -> Vec3 {
        Vec3::from([(); 3].map(|()| self.number(low, high, extremes)))
    }

    fn sometimes<T>(&mut self, make: impl FnOnce(&mut Self) -> T) -> Option<T> {
        (self.random.u8(..3) == 0).then(|| make(self))
    }

    fn texture(&mut self) -> Texture {
        let (width, height) = (self.random.u32(1..9), self.random.u32(1..5));
        let places = 0..width * height;
        let texels = match self.random.u8(..3) {
            0 => Texels::Bytes(places.map(|_| self.random.u32(..).to_le_bytes()).collect()),
            1 => Texels::Words(places.map(|_| [(); 4].map(|()| self.random.u16(..))).collect()),
            _ => Texels::Floats(
                places.map(|_| self.vector(0.0, 1.0, &[0.0, -1.0, 0.5, 1e6]).extend(1.0).into()).collect(),
            ),
        };
        let wrap = [(); 2].map(|()| [Wrap::Repeat, Wrap::Clamp, Wrap::Mirror][self.random.usize(..3)]);
        Texture { wrap, nearest: self.random.bool(), ..Texture::new(Arc::new(Image { width, height, texels })) }
    }

    fn color(&mut self, extremes: &[f32]) -> ColorInput {
        ColorInput { value: self.vector(0.2, 1.0, extremes), texture: self.sometimes(Self::texture) }
    }

    fn share(&mut self) -> ScalarInput {
        let value = self.number(-0.2, 1.2, &[0.0, 1e-30, 0.01, 1.0]).clamp(0.0, 1.0);
        ScalarInput { value, texture: self.sometimes(|jumble| (jumble.texture(), Channel::Green)) }
    }

    fn material(&mut self) -> Material {
        let relief = |jumble: &mut Self| {
            let (texture, strength) = (jumble.texture(), jumble.number(0.0, 1.0, &[0.0, -5.0, 1e30]));
            if jumble.random.bool() {
                Relief::Normals { texture, strength }
            } else {
                Relief::Bump { texture, height: strength }
            }
        };
        Material {
            name: String::new(),
            model: [Model::Diffuse, Model::Metal, Model::Glass, Model::Pbr][self.random.usize(..4)],
            color: self.color(&[0.0, 1.0, 1e-30, 7.0]),
            roughness: self.share(),
            metallic: self.share(),
            transmission: self.share(),
            ior: self.number(1.1, 2.0, &[1e-30, 0.1, 1.0, 1.0011, 10.0, 1e30]),
            thin: self.random.bool(),
            emission: self.sometimes(|jumble| jumble.color(&[0.0, 1e-30, 1e12])).unwrap_or_default(),
            one_sided: self.random.bool(),
            opacity: self.sometimes(Self::share).unwrap_or(1.0.into()),
            cutoff: self.sometimes(|_| 0.5),
            hide_back: self.random.u8(..8) == 0,
            cut_away: self.random.u8(..8) == 0,
            relief: self.sometimes(relief),
        }
    }

    fn mesh(&mut self) -> Mesh {
        const BROKEN: &[f32] = &[0.0, f32::NAN, f32::INFINITY, -1e30, 1e-30];
        let shape = [Mesh::quad(), Mesh::cuboid(), Mesh::sphere(7)][self.random.usize(..3)].clone();
        let turn = Quat::from_scaled_axis(self.vector(-2.0, 2.0, &[0.0]) * f32::from(self.random.bool()));
        let (scale, place) = (self.vector(0.3, 0.8, &[0.0, 1e-7, -1.0, 1.0]), self.vector(-1.5, 1.5, &[0.0, 1.0]));
        let mut mesh = shape.transformed(Affine3A::from_scale_rotation_translation(scale, turn, place));
        let count = mesh.positions.len();
        let mut attribute =
            |low| self.sometimes(|jumble| (0..count).map(|_| jumble.vector(low, 1.0, BROKEN)).collect::<Vec<Vec3>>());
        mesh.normals = attribute(-1.0).unwrap_or(mesh.normals);
        mesh.uvs = attribute(-2.0).map_or(mesh.uvs, |uvs| uvs.iter().map(|uv| Vec2::new(uv.x, uv.y)).collect());
        mesh.colors = attribute(0.0).iter().flatten().map(|color| color.extend(color.x + 0.5)).collect::<Vec<Vec4>>();
        mesh.tangents = attribute(-1.0).iter().flatten().map(|tangent| tangent.extend(tangent.x)).collect();
        mesh
    }

    fn scene(seed: u64, nasty: bool) -> Scene {
        let (mut jumble, mut scene) = (Self { random: Rng::with_seed(seed), nasty }, Scene::default());
        for _ in 0..24 {
            scene.add(jumble.mesh(), jumble.material());
        }
        // Two meshes in one place, for ties.
        scene.add(scene.meshes[0].clone(), jumble.material());
        let (position, direction) = (jumble.vector(-2.0, 2.0, &[0.0, 1.0]), jumble.vector(-1.0, 0.5, &[1e-30]));
        let (intensity, inner_angle) = (jumble.vector(1.0, 3.0, &[0.0, 1e12]), jumble.number(0.0, 50.0, &[0.0, 50.0]));
        scene.lights = vec![
            Light::Sun { direction, irradiance: intensity, angle: jumble.number(0.0, 9.0, &[0.0, 0.02, 179.99]) },
            Light::Point { position, intensity },
            Light::Spot { position: -3.0 * direction, direction, intensity, inner_angle, outer_angle: 50.0 },
        ];
        let (image, rotation) = (Some(jumble.texture().image), jumble.number(0.0, 360.0, &[-1e-9, 1e30]));
        scene.environment = Some(Environment { color: Vec3::ONE, image, rotation });
        let eye = jumble.vector(2.0, 3.0, &[0.0, 1.0]);
        scene.camera = Camera { aperture: 0.1, ..Camera::looking_at(eye, Vec3::splat(-0.1), 50.0) };
        let (passes, transparent) = (Pass::ALL.into(), seed % 2 == 1);
        scene.settings =
            Settings { width: 37, height: 27, samples: 11, seed, transparent, passes, ..Settings::default() };
        scene
    }
}

fn render(scene: &Scene, isa: InstructionSet) -> Picture {
    Renderer::new(scene, &Engine { isa, ..Engine::default() }).unwrap().render()
}

/// All that is recorded of one pixel.
fn bits(picture: &Picture, pixel: usize) -> Vec<u32> {
    let passes = &picture.passes;
    let triples =
        [&passes.albedo, &passes.normal, &passes.barycentric].into_iter().flatten().chain([&picture.radiance]);
    let singles = [&picture.alpha, &passes.depth].into_iter().flatten().map(|values| values[pixel]);
    let floats = triples.flat_map(|values| values[pixel]).chain(singles).map(f32::to_bits);
    floats.chain(passes.triangle.iter().map(|triangles| triangles[pixel])).collect()
}

/// Renders a few scenes, and checks that `other` gives the same bits for `region`.
fn assert_same(what: &str, region: Option<Crop>, other: impl Fn(&Scene) -> Picture) {
    for seed in 0..6 {
        let mut scene = Jumble::scene(seed, seed >= 2);
        let whole = render(&scene, InstructionSet::best());
        scene.settings.crop = region;
        let (part, (left, top)) = (other(&scene), region.map_or((0, 0), |crop| (crop.x, crop.y)));
        assert!(part.mean()[0] > 0.0);
        for pixel in 0..part.width * part.height {
            let (x, y) = (left + pixel % part.width, top + pixel / part.width);
            let expected = bits(&whole, (y * whole.width + x) as usize);
            assert_eq!(bits(&part, pixel as usize), expected, "{what}, scene {seed}, pixel {x},{y}");
        }
    }
}

#[test]
fn the_instruction_set_changes_no_bit() {
    for isa in InstructionSet::available() {
        assert_same(isa.name(), None, |scene| render(scene, isa));
    }
}

#[test]
fn the_number_of_threads_changes_no_bit() {
    for threads in [1, 5] {
        let pool = rayon::ThreadPoolBuilder::new().num_threads(threads).build().unwrap();
        assert_same(&format!("{threads} threads"), None, |scene| {
            pool.install(|| render(scene, InstructionSet::best()))
        });
    }
}

#[test]
fn a_crop_changes_no_bit() {
    assert_same("crop", Some(Crop { x: 9, y: 6, width: 19, height: 13 }), |scene| {
        render(scene, InstructionSet::best())
    });
}

#[test]
fn no_pixel_of_a_nasty_scene_is_negative_or_not_finite() {
    for seed in 0..120 {
        let picture = render(&Jumble::scene(seed, true), InstructionSet::best());
        let colors = picture.radiance.iter().chain(picture.passes.albedo.iter().flatten());
        assert_eq!(colors.flatten().find(|value| !(0.0..f32::INFINITY).contains(*value)), None, "scene {seed}");
        assert!(picture.passes.normal.unwrap().as_flattened().iter().all(|part| part.abs() < 1.001), "scene {seed}");
    }
}
