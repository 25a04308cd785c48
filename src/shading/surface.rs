//! Turns the leaf test's (u, v) into a point, its normals, and a safe place to start the next ray.

use bytemuck::cast_slice;
use glam::{Vec2, Vec3, Vec4};

use super::paint::{Paint, Records};
use crate::geometry::{NO_TRIANGLE, Triangle};
use crate::scene::Scene;
use crate::simd::{F32s, Isa, Mask, Real, U32s, Vec3s, Vector, prefetch};

/// All meshes and materials, laid out for shading.
pub struct Surfaces {
    /// For each triangle, its three vertices and its part.
    triangles: Vec<[u32; 4]>,
    vertices: Vec<Vertex>,
    pub(super) records: Records,
    pub(super) parts: Vec<Part>,
    pub(super) paints: Vec<Paint>,
    /// Whether each triangle is left out. Empty if none is.
    pub(super) absent: Vec<bool>,
}

/// Position and `u`, then unit normal (or zero) and `v`: half a cache line.
#[derive(Clone, Copy, bytemuck::Pod, bytemuck::Zeroable)]
#[repr(C, align(32))]
struct Vertex([[f32; 4]; 2]);

/// What belongs to one mesh. Most have none of the attributes.
pub(super) struct Part {
    pub material: usize,
    pub triangles: std::ops::Range<u32>,
    first_vertex: u32,
    second_uvs: Vec<Vec2>,
    pub colors: Vec<Vec4>,
    pub tangents: Vec<Vec4>,
}

/// A point on one triangle.
#[derive(Clone, Copy)]
pub(super) struct Spot<'a> {
    surfaces: &'a Surfaces,
    vertices: [u32; 3],
    weights: [f32; 3],
    pub part: &'a Part,
}

impl Surfaces {
    pub fn new(scene: &Scene) -> Self {
        let mut triangles = Vec::with_capacity(scene.triangle_count());
        let mut vertices = Vec::with_capacity(scene.meshes.iter().map(|mesh| mesh.positions.len()).sum());
        let mut parts = Vec::new();
        for mesh in &scene.meshes {
            let (first, first_vertex, part) = (triangles.len() as u32, vertices.len() as u32, parts.len() as u32);
            triangles.extend(
                mesh.triangles.iter().map(|&[a, b, c]| [a + first_vertex, b + first_vertex, c + first_vertex, part]),
            );
            vertices.extend(mesh.positions.iter().enumerate().map(|(index, position)| {
                let normal = mesh
                    .normals
                    .get(index)
                    .map_or(Vec3::ZERO, |normal| normal.as_dvec3().normalize_or_zero().as_vec3());
                let uv = mesh.uvs.get(index).copied().unwrap_or_default();
                Vertex([position.extend(uv.x).into(), normal.extend(uv.y).into()])
            }));
            let (second_uvs, tangents) = (mesh.second_uvs.clone(), mesh.tangents.clone());
            let colors = mesh
                .colors
                .iter()
                .map(|&color| Vec4::select(color.is_nan_mask(), Vec4::ONE, color.clamp(Vec4::ZERO, Vec4::ONE)))
                .collect();
            parts.push(Part {
                material: mesh.material,
                triangles: first..triangles.len() as u32,
                first_vertex,
                second_uvs,
                colors,
                tangents,
            });
        }
        let paints: Vec<Paint> = scene.materials.iter().map(Paint::new).collect();
        Self { triangles, vertices, records: Records::new(&parts, &paints), parts, paints, absent: Vec::new() }
    }

    /// Makes rays pass these triangles. A tree or a list of lights that was made before does not know of it.
    pub fn leave_out(&mut self, triangles: &[u32]) {
        self.absent.resize(self.triangles.len(), false);
        triangles.iter().for_each(|&triangle| self.absent[triangle as usize] = true);
    }

    /// The number of the mesh that a triangle belongs to.
    #[inline(always)]
    pub(super) fn part(&self, triangle: u32) -> usize {
        self.triangles[triangle as usize][3] as usize
    }

    #[inline(always)]
    pub fn material(&self, triangle: u32) -> usize {
        self.parts[self.part(triangle)].material
    }

    /// Starts to load a triangle's record, if there is one.
    #[inline(always)]
    pub fn request_triangle(&self, triangle: u32) {
        prefetch(self.triangles.as_ptr().wrapping_add(if triangle == NO_TRIANGLE { 0 } else { triangle as usize }));
    }

    /// Starts to load the triangles' vertices.
    #[inline(always)]
    pub fn request_vertices<I: Isa>(&self, triangles: U32s<I>) {
        for &triangle in triangles.lanes() {
            for &vertex in &self.triangles[triangle as usize][..3] {
                prefetch(self.vertices.as_ptr().wrapping_add(vertex as usize));
            }
        }
    }

    /// The part of each lane's triangle.
    #[inline(always)]
    pub(super) fn parts_of<I: Isa>(&self, triangles: U32s<I>) -> U32s<I> {
        ((triangles << 2) + 3).look_up(self.triangles.as_flattened())
    }

    #[inline(always)]
    pub(super) fn spot(&self, triangle: u32, u: f32, v: f32) -> Spot<'_> {
        let [a, b, c, part] = self.triangles[triangle as usize];
        Spot { surfaces: self, vertices: [a, b, c], weights: [1.0 - u - v, u, v], part: &self.parts[part as usize] }
    }

    /// The texture coordinates at a hit.
    pub fn uv(&self, hit: &crate::Hit) -> Vec2 {
        let spot = self.spot(hit.triangle, hit.u, hit.v);
        spot.blend(spot.uvs(false))
    }

    #[inline(always)]
    fn corners<I: Isa>(&self, triangles: U32s<I>) -> Corners<I> {
        let (isa, [vertices @ .., part]) = (triangles.isa(), triangles.gather::<4>(cast_slice(&self.triangles)));
        let blank = [Vec3s::splat(isa, Vec3::ZERO); 3];
        let mut corners = Corners { points: blank, normals: blank, uvs: blank, part: part.to_bits() };
        for (index, vertex) in vertices.into_iter().enumerate() {
            let fields: [F32s<I>; 8] = vertex.to_bits().gather(cast_slice(&self.vertices));
            (corners.points[index], corners.normals[index]) =
                (Vector::from_slice(&fields), Vector::from_slice(&fields[4..]));
            (corners.uvs[index].x, corners.uvs[index].y) = (fields[3], fields[7]);
        }
        corners
    }

    /// Where the hits are, and which way the surface faces there.
    #[inline(always)]
    pub fn surface<I: Isa>(&self, hits: &Hits<I>) -> Surface<I> {
        let corners = self.corners(hits.triangle);
        let facet = Facet::new(corners.points);
        let [u, v] = facet.inset(hits.u, hits.v);
        let (point, error) = facet.point(u, v);
        let geometric = facet.normal.when(hits.front, -facet.normal);
        let normal = hits.blend(corners.normals_facing(hits, geometric)).normalized_or(geometric);
        let (uv, clearance) = (hits.blend(corners.uvs), geometric * clearance(geometric, error));
        Surface { point, geometric, normal, clearance, uv: [uv.x, uv.y], part: corners.part }
    }

    /// The step from each point up to the curved surface that the vertex normals describe (after Hanika, 2021). It is
    /// zero where that surface is flat or curves away beneath the facet.
    #[inline(always)]
    pub fn lift<I: Isa>(&self, hits: &Hits<I>, surface: &Surface<I>) -> Vec3s<I> {
        let corners = self.corners(hits.triangle);
        let mut steps = corners.normals_facing(hits, surface.geometric);
        // Only how the normals differ counts. A tilt that they share would raise a flat wall into the light behind it.
        let shared = hits.blend(steps);
        for (step, corner) in steps.iter_mut().zip(corners.points) {
            *step = *step * (corner - surface.point).dot(*step - shared).max(0.0);
        }
        let lift = hits.blend(steps);
        lift.or_zero(lift.dot(surface.geometric).greater(0.0))
    }
}

/// The three vertices of a triangle in each lane.
struct Corners<I: Isa> {
    points: [Vec3s<I>; 3],
    normals: [Vec3s<I>; 3],
    /// With `z` unused.
    uvs: [Vec3s<I>; 3],
    part: U32s<I>,
}

impl<I: Isa> Corners<I> {
    /// The normals, turned to the side of `geometric`, which stands in for any that is missing.
    #[inline(always)]
    fn normals_facing(&self, hits: &Hits<I>, geometric: Vec3s<I>) -> [Vec3s<I>; 3] {
        let (mut normals, side) = (self.normals, hits.blend(self.normals).dot(geometric));
        for normal in &mut normals {
            let turned = Vector::new(normal.x.times_sign(side), normal.y.times_sign(side), normal.z.times_sign(side));
            *normal = turned.when(normal.dot(*normal).greater(0.0), geometric);
        }
        normals
    }
}

impl Spot<'_> {
    #[inline(always)]
    pub fn blend<T: std::ops::Mul<f32, Output = T> + std::ops::Add<Output = T>>(&self, [a, b, c]: [T; 3]) -> T {
        a * self.weights[0] + b * self.weights[1] + c * self.weights[2]
    }

    /// The corners' values of one of the part's own attributes, if it has it.
    #[inline(always)]
    pub fn attribute<T: Copy>(&self, values: &[T]) -> Option<[T; 3]> {
        let value = |corner: usize| values.get((self.vertices[corner] - self.part.first_vertex) as usize).copied();
        Some([value(0)?, value(1)?, value(2)?])
    }

    #[inline(always)]
    fn vertex(&self, corner: usize) -> &[[f32; 4]; 2] {
        &self.surfaces.vertices[self.vertices[corner] as usize].0
    }

    #[inline(always)]
    pub fn uvs(&self, second: bool) -> [Vec2; 3] {
        if second && let Some(uvs) = self.attribute(&self.part.second_uvs) {
            return uvs;
        }
        let uv = |corner: usize| Vec2::new(self.vertex(corner)[0][3], self.vertex(corner)[1][3]);
        [uv(0), uv(1), uv(2)]
    }

    /// The blend of the corners' normals, or else the triangle's own.
    pub fn normal(&self) -> Vec3 {
        let [a, b, c] = self.corners().0.map(|corner| corner.as_dvec3());
        let blended = self.blend([0, 1, 2].map(|corner| Vec3::from_slice(&self.vertex(corner)[1])));
        blended.normalize_or((b - a).cross(c - a).normalize_or_zero().as_vec3())
    }

    #[inline(always)]
    pub fn corners(&self) -> Triangle {
        let position = |corner: usize| Vec3::from_slice(&self.vertex(corner)[0]);
        Triangle([position(0), position(1), position(2)])
    }
}

/// The leaf test's answer, in each lane.
#[derive(Clone, Copy)]
pub struct Hits<I: Isa> {
    pub triangle: U32s<I>,
    pub u: F32s<I>,
    pub v: F32s<I>,
    pub front: Mask<I>,
}

impl<I: Isa> Hits<I> {
    #[inline(always)]
    fn blend(&self, [a, b, c]: [Vec3s<I>; 3]) -> Vec3s<I> {
        a.mul_add(1.0 - self.u - self.v, b.mul_add(self.u, c * self.v))
    }
}

/// A point that a ray has hit, in each lane. Both normals are on the ray's side.
pub struct Surface<I: Isa> {
    pub point: Vec3s<I>,
    pub geometric: Vec3s<I>,
    /// The one that shading uses.
    pub normal: Vec3s<I>,
    /// A step along `geometric` that is sure to leave the triangle's plane, and no longer than that takes.
    pub clearance: Vec3s<I>,
    pub(super) uv: [F32s<I>; 2],
    pub(super) part: U32s<I>,
}

/// A triangle in each lane.
pub(super) struct Facet<I: Isa> {
    pub corner: Vec3s<I>,
    pub edges: [Vec3s<I>; 2],
    /// Of length 1, on the front.
    pub normal: Vec3s<I>,
    /// The largest component of either edge.
    pub size: F32s<I>,
    /// The area, in units of `size` squared.
    pub area: F32s<I>,
}

impl<I: Isa> Facet<I> {
    #[inline(always)]
    pub fn new([a, b, c]: [Vec3s<I>; 3]) -> Self {
        let edges = [b - a, c - a];
        // The normal's squared length is a fourth power, which would soon overflow or underflow without rescaling.
        let size = edges[0].abs().max(edges[1].abs()).largest().max(f32::MIN_POSITIVE);
        let scale = 1.0 / size;
        let across = (edges[0] * scale).cross(edges[1] * scale);
        let normal = across.normalized_or(Vec3s::splat(size.isa(), Vec3::Y));
        Self { corner: a, edges, normal, size, area: 0.5 * across.dot(normal).abs() }
    }

    /// The weights, kept a rounding error away from the edges. Otherwise a point in the corner of a room could be
    /// rounded into the next wall, and its rays would start outside.
    #[inline(always)]
    fn inset(&self, u: F32s<I>, v: F32s<I>) -> [F32s<I>; 2] {
        let error = (self.corner.abs().largest() + self.size) * (2.0 * f32::ROUNDOFF);
        // On a sliver, a whole margin would move the point far along its length.
        let margin = (error / (self.size * self.area).max(f32::MIN_POSITIVE)).min(1.0 / 256.0);
        let (u, v, w) = (u.max(margin), v.max(margin), (1.0 - u - v).max(margin));
        let scale = 1.0 / (u + v + w);
        [u * scale, v * scale]
    }

    /// The point with these weights, and a bound on its rounding error along each axis.
    ///
    /// `origin + t·direction` would be far worse: its error grows with the length of the ray.
    #[inline(always)]
    pub fn point(&self, u: F32s<I>, v: F32s<I>) -> (Vec3s<I>, Vec3s<I>) {
        let [e1, e2] = self.edges;
        let point = self.corner + e1.mul_add(u, e2 * v);
        // The steps along the edges take three roundings. The point takes one, and one more when it is moved.
        let magnitude =
            e1.abs().mul_add(u.abs(), e2.abs().mul_add(v.abs(), point.abs())) + Vector::all(self.size * (1.0 / 64.0));
        (point, magnitude * u.constant(3.5 * f32::ROUNDOFF))
    }
}

/// How far a point with this error must move along `normal` to be clear of its plane.
#[inline(always)]
pub(super) fn clearance<I: Isa>(normal: Vec3s<I>, error: Vec3s<I>) -> F32s<I> {
    // The second term allows for the normal's own error.
    error.largest().mul_add(1.0 / 64.0, normal.abs().dot(error))
}
