//! What a material comes to at one point, once its textures have been read.

use glam::{Vec2, Vec3, Vec4};

use super::paint::*;
use super::surface::{Hits, Spot, Surface, Surfaces};
use super::texels::{self, Axis, Encoding};
use crate::accel::Marks;
use crate::geometry::Hit;
use crate::scene::{ColorInput, Material, Relief, ScalarInput, Texture};
use crate::simd::{F32s, Isa, MAX_WIDTH, Mask, Truth, U32s, Vec3s, Vector};

/// A material at one point, in each lane.
pub struct Appearance<I: Isa> {
    pub color: Vec3s<I>,
    pub roughness: F32s<I>,
    pub metallic: F32s<I>,
    pub transmission: F32s<I>,
    pub ior: F32s<I>,
    pub thin: Mask<I>,
    pub no_fresnel: Mask<I>,
    /// Whether the face that was hit may shine.
    pub shines: Mask<I>,
    /// Means nothing in other lanes.
    pub emission: Vec3s<I>,
}

#[inline(always)]
fn has<I: Isa>(flags: U32s<I>, flag: u32) -> Mask<I> {
    (flags << flag.leading_zeros()).top_bit()
}

impl Surfaces {
    /// The number of each triangle's [`Finish`].
    #[inline(always)]
    pub fn finishes<I: Isa>(&self, triangles: U32s<I>) -> U32s<I> {
        self.parts_of(triangles).look_up(&self.records.finishes)
    }

    /// Reads the materials at the hits. Any normal map or bump map tilts the normal of `surface`.
    #[inline(always)]
    pub fn appearance<I: Isa>(&self, hits: &Hits<I>, surface: &mut Surface<I>) -> Appearance<I> {
        let mut values = surface.part.gather(&self.records.values);
        let flags = values[3].to_bits();
        if has(flags, VARIES).any() {
            self.vary(hits, has(flags, VARIES), &mut values);
        }
        let [_, _, _, _, roughness, metallic, transmission, ior, ..] = values;
        let mut color = Vector::from_slice(&values);
        if has(flags, COLOR_MAP).any() {
            color = color * self.color_map(surface, flags);
        }
        if has(flags, RELIEF).any() {
            self.tilt(hits, has(flags, RELIEF), surface);
        }
        Appearance {
            // No surface reflects more than it receives.
            color: Vector::new(color.x.clamp(0.0, 1.0), color.y.clamp(0.0, 1.0), color.z.clamp(0.0, 1.0)),
            roughness: roughness.clamp(0.0, 1.0),
            metallic: metallic.clamp(0.0, 1.0),
            transmission: transmission.clamp(0.0, 1.0),
            ior,
            thin: has(flags, THIN),
            no_fresnel: has(flags, NO_FRESNEL),
            shines: has(flags, EMISSIVE) & (hits.front | !has(flags, ONE_SIDED)),
            emission: Vector::from_slice(&values[8..]),
        }
    }

    #[inline(always)]
    fn color_map<I: Isa>(&self, surface: &Surface<I>, flags: U32s<I>) -> Vec3s<I> {
        let ([u, v], [a, b, c, d, e, f, width, height]) = (surface.uv, surface.part.gather(&self.records.maps));
        let nearest = has(flags, NEAREST);
        let axes = [
            Axis { size: width, repeats: has(flags, REPEATS[0]), mirrors: has(flags, MIRRORS[0]), nearest },
            Axis { size: height, repeats: has(flags, REPEATS[1]), mirrors: has(flags, MIRRORS[1]), nearest },
        ];
        texels::colors(has(flags, COLOR_MAP), [a * u + c * v + e, b * u + d * v + f], axes, |lane| {
            Some(&*self.paints[self.parts[surface.part.lanes()[lane] as usize].material].color_map()?.image)
        })
    }

    /// Applies vertex colours, and all textures but the colour map, to a part's values.
    #[inline(always)]
    fn vary<I: Isa>(&self, hits: &Hits<I>, lanes: Mask<I>, values: &mut [F32s<I>; 12]) {
        let mut factors = [[[1.0; 4]; MAX_WIDTH]; 3];
        for lane in lanes.set_lanes() {
            let spot = self.spot_in(hits, lane);
            let (paint, colors) = (&self.paints[spot.part.material], spot.attribute(&spot.part.colors));
            let Material { color, roughness, metallic, transmission, emission, .. } = &paint.material;
            let tint = if paint.color_map().is_some() { Vec3::ONE } else { spot.tint(color) };
            factors[0][lane] =
                (tint * colors.map_or(Vec3::ONE, |colors| spot.blend(colors).truncate())).extend(1.0).into();
            factors[1][lane] = [spot.factor(roughness), spot.factor(metallic), spot.factor(transmission), 1.0];
            factors[2][lane] = spot.tint(emission).extend(1.0).into();
        }
        for (values, factors) in values.chunks_mut(4).zip(&factors) {
            for (value, factor) in values[..3].iter_mut().zip(F32s::transpose(hits.u.isa(), factors)) {
                *value *= factor;
            }
        }
    }

    #[inline(always)]
    pub(super) fn spot_in<I: Isa>(&self, hits: &Hits<I>, lane: usize) -> Spot<'_> {
        self.spot(hits.triangle.lanes()[lane], hits.u.lanes()[lane], hits.v.lanes()[lane])
    }

    #[inline(always)]
    fn tilt<I: Isa>(&self, hits: &Hits<I>, mapped: Mask<I>, surface: &mut Surface<I>) {
        let mut rows = [[[0.0; 4]; MAX_WIDTH]; 2];
        for lane in mapped.set_lanes() {
            let spot = self.spot_in(hits, lane);
            if let Some(relief) = &self.paints[spot.part.material].material.relief {
                let (tilt, tangent) = spot.relief(relief);
                (rows[0][lane], rows[1][lane]) = (tilt.extend(0.0).into(), tangent.into());
            }
        }
        let (tilt, tangent) = (F32s::transpose(hits.u.isa(), &rows[0]), F32s::transpose(hits.u.isa(), &rows[1]));

        // The map describes the front. From behind, the same relief is seen inside out.
        let normal = surface.normal.when(hits.front, -surface.normal);
        let along_u = Vector::from_slice(&tangent);
        let along_u = normal.mul_add(-along_u.dot(normal), along_u).normalized();
        let tilted = along_u.mul_add(tilt[0], normal.cross(along_u).mul_add(tilt[1] * tangent[3], normal * tilt[2]));
        let tilted = tilted.normalized_or(normal);
        let tilted = tilted.when(hits.front, -tilted);
        // A normal below the triangle's plane would take all its light from behind.
        let raised = surface.geometric.mul_add((0.05 - tilted.dot(surface.geometric)).max(0.0), tilted);
        surface.normal = raised.normalized().when(mapped, surface.normal);
    }

    /// What the tree must know about a triangle.
    pub fn marks(&self) -> impl Fn(u32) -> Marks + Sync {
        let of_part = |part: &super::surface::Part| {
            let material = &self.paints[part.material].material;
            let varies = material.opacity.texture.is_some() || part.colors.iter().any(|color| color.w < 1.0);
            Marks {
                filtered: varies
                    || self.paints[part.material].pane
                    || material.opacity.value < material.cutoff.unwrap_or(1.0),
                hidden_back: material.hide_back,
            }
        };
        let marks: Vec<Marks> = self.parts.iter().map(of_part).collect();
        move |triangle| {
            let marks = marks[self.part(triangle)];
            Marks { filtered: marks.filtered || self.is_absent(triangle), ..marks }
        }
    }

    fn is_absent(&self, triangle: u32) -> bool {
        self.absent.get(triangle as usize) == Some(&true)
    }

    /// The chance that a ray along `direction` notices the surface at a hit.
    pub fn opacity(&self, hit: &Hit, direction: Vec3) -> f32 {
        if self.is_absent(hit.triangle) {
            return 0.0;
        }
        let spot = self.spot(hit.triangle, hit.u, hit.v);
        let paint = &self.paints[spot.part.material];
        spot.opacity(&paint.material) * (1.0 - spot.passing(paint, direction))
    }

    /// The radiance that a point gives off, averaged over whether it is noticed.
    pub(super) fn glow(&self, triangle: u32, u: f32, v: f32) -> Vec3 {
        let spot = self.spot(triangle, u, v);
        let material = &self.paints[spot.part.material].material;
        spot.color(&material.emission) * if self.is_absent(triangle) { 0.0 } else { spot.opacity(material) }
    }
}

impl Spot<'_> {
    #[inline(always)]
    fn place(&self, texture: &Texture) -> Vec2 {
        texture.transform.transform_point2(self.blend(self.uvs(texture.second_uvs)))
    }

    /// What an input's texture multiplies it by.
    #[inline(always)]
    fn tint(&self, input: &ColorInput) -> Vec3 {
        match &input.texture {
            Some(texture) => texture.sample(self.place(texture), Encoding::Srgb).truncate(),
            None => Vec3::ONE,
        }
    }

    #[inline(always)]
    fn factor(&self, input: &ScalarInput) -> f32 {
        match &input.texture {
            Some((texture, channel)) => self.data(texture, Vec2::ZERO)[*channel as usize],
            None => 1.0,
        }
    }

    #[inline(always)]
    pub(super) fn color(&self, input: &ColorInput) -> Vec3 {
        input.value * self.tint(input)
    }

    #[inline(always)]
    pub(super) fn number(&self, input: &ScalarInput) -> f32 {
        input.value * self.factor(input)
    }

    /// Reads a texture that holds no colour, a little way from this spot.
    #[inline(never)]
    fn data(&self, texture: &Texture, offset: Vec2) -> Vec4 {
        texture.sample(self.place(texture) + offset, Encoding::Linear)
    }

    #[inline(always)]
    fn opacity(&self, material: &Material) -> f32 {
        let alpha =
            self.attribute(&self.part.colors).map_or(1.0, |colors| 1.0 - self.blend(colors.map(|color| 1.0 - color.w)));
        let opacity = self.number(&material.opacity) * alpha;
        material.cutoff.map_or(opacity.clamp(0.0, 1.0), |cutoff| f32::from(opacity >= cutoff))
    }

    /// The normal in tangent space, and the tangent with its handedness.
    fn relief(&self, relief: &Relief) -> (Vec3, Vec4) {
        match *relief {
            Relief::Normals { ref texture, strength } => {
                let tilt = (2.0 * self.data(texture, Vec2::ZERO).truncate() - 1.0) * Vec3::new(strength, strength, 1.0);
                match self.attribute(&self.part.tangents) {
                    Some(tangents) => (tilt, self.blend(tangents).with_w(self.blend(tangents).w.signum())),
                    None => (tilt, self.tangent(texture)),
                }
            }
            Relief::Bump { ref texture, height } => {
                // Texels are taken to be square, so both steps are the same share of the picture's width.
                let size = Vec2::new(texture.image.width as f32, texture.image.height as f32);
                let fall =
                    |step: Vec2| self.data(texture, -0.5 * step / size).x - self.data(texture, 0.5 * step / size).x;
                ((Vec2::new(fall(Vec2::X), fall(Vec2::Y)) * height * size.x).extend(1.0), self.tangent(texture))
            }
        }
    }

    /// The direction in which the texture's `u` grows on this triangle, and whether the texture is mirrored.
    fn tangent(&self, texture: &Texture) -> Vec4 {
        let ([a, b, c], [uv_a, uv_b, uv_c]) = (self.corners().0, self.uvs(texture.second_uvs));
        let [first, second] = [uv_b - uv_a, uv_c - uv_a].map(|step| texture.transform.transform_vector2(step));
        let handedness = first.perp_dot(second).signum();
        let along_u = ((b - a) * second.y - (c - a) * first.y) * handedness;
        (along_u / along_u.abs().max_element()).extend(handedness)
    }
}
