//! Tells lamps from walls, and feels for the walls with rays.

use glam::{DVec3, Vec3};
use rayon::prelude::*;

use crate::geometry::{Aabb, Ray, Triangle};
use crate::scene::{Material, Model, Scene};
use crate::{Engine, Result, Tracer};

/// How many rays feel for the walls of a room.
pub const PROBES: usize = 256;

pub const EVERYWHERE: Aabb = Aabb { min: Vec3::NEG_INFINITY, max: Vec3::INFINITY };

/// Directions spread evenly over the sphere, along a golden spiral.
pub fn all_round() -> impl Iterator<Item = DVec3> {
    (0..PROBES).map(|at| {
        let (height, (sine, cosine)) = ((2 * at + 1) as f64 / PROBES as f64 - 1.0, libm::sincos(2.399_963 * at as f64));
        (DVec3::new(cosine, 0.0, sine) * (1.0 - height * height).sqrt()).with_y(height)
    })
}

/// Textured emission, and any that is no brighter than white, is decoration and no lamp.
pub fn lamp_radiance(Material { emission, .. }: &Material) -> Option<f32> {
    Some(emission.value.max_element()).filter(|&radiance| emission.texture.is_none() && radiance > 1.0)
}

fn is_opaque(material: &Material) -> bool {
    let is_solid = material.opacity.value == 1.0 && material.opacity.texture.is_none();
    is_solid && material.model != Model::Glass && material.transmission.value == 0.0
}

/// Some of a scene's triangles, ready for rays. All are opaque, and none is a lamp.
pub struct Obstacles {
    pub triangles: Vec<Triangle>,
    pub tracer: Tracer,
}

impl Obstacles {
    /// Those that reach into `region` and that `counts` accepts.
    pub fn new(scene: &Scene, region: Aabb, counts: impl Fn(&Material, Triangle) -> bool + Sync) -> Result<Self> {
        let counts = &counts;
        let meshes = scene.meshes.par_iter().map(|mesh| (mesh, &scene.materials[mesh.material]));
        let meshes = meshes.filter(|(_, material)| lamp_radiance(material).is_none() && is_opaque(material));
        let triangles = Vec::from_par_iter(meshes.flat_map_iter(|(mesh, material)| {
            mesh.corners().filter(move |&triangle| triangle.bounds().meets(region) && counts(material, triangle))
        }));
        Ok(Self { tracer: Tracer::new(&triangles, &Engine::default())?, triangles })
    }
}

/// The box around rays that end.
pub fn around<'a>(rays: impl IntoIterator<Item = &'a Ray>) -> Aabb {
    rays.into_iter().flat_map(|ray| [ray.origin, ray.at(ray.t_max)]).map(Aabb::point).fold(Aabb::EMPTY, Aabb::union)
}

pub fn centre(Triangle(corners): Triangle) -> DVec3 {
    corners.iter().map(|corner| corner.as_dvec3()).sum::<DVec3>() / 3.0
}
