//! From a pixel to a ray.

use glam::Vec3;

use super::framing::basis;
use crate::geometry::Ray;
use crate::sampling::warp;
use crate::scene::{Camera, Filter, Projection, Settings};
use crate::simd::{F32s, Isa, Vec3s};

/// The reach of [`Filter::Smooth`], in pixels.
const SMOOTH_RADIUS: f32 = 1.3;

pub struct Lens {
    eye: Vec3,
    forward: Vec3,
    /// One pixel to the right and one down: at distance 1, or at the eye for a parallel view.
    pixel: [Vec3; 2],
    /// The middle of the picture, in pixels.
    middle: [f32; 2],
    parallel: bool,
    /// Two radii of the aperture, if it is open.
    radii: Option<[Vec3; 2]>,
    focus_distance: f32,
    filter: Filter,
}

impl Lens {
    /// `camera` must be complete.
    pub fn new(camera: &Camera, settings: &Settings) -> Self {
        let eye = camera.eye.unwrap_or_default();
        let sight = camera.target.unwrap_or_default().as_dvec3() - eye.as_dvec3();
        let [right, up, forward] = basis(sight, camera.up).map(|axis| axis.as_vec3());
        let (height, parallel) = match camera.projection {
            Projection::Perspective { fov } => (2.0 * libm::tan(0.5 * f64::from(fov).to_radians()) as f32, false),
            Projection::Orthographic { height } => (height.unwrap_or_default(), true),
        };
        Self {
            eye,
            forward,
            pixel: [right, -up].map(|axis| axis * (height / settings.height as f32)),
            middle: [settings.width, settings.height].map(|size| 0.5 * size as f32),
            parallel,
            radii: (camera.aperture > 0.0).then(|| [right, up].map(|axis| axis * (0.5 * camera.aperture))),
            focus_distance: camera.focus_distance.unwrap_or(sight.length() as f32),
            filter: settings.filter,
        }
    }

    pub fn is_open(&self) -> bool {
        self.radii.is_some()
    }

    /// The line of sight that reaches `point` at t = 1, even outside the picture. A parallel view has none backwards.
    pub fn ray_to(&self, point: Vec3) -> Option<Ray> {
        let depth = (point - self.eye).dot(self.forward);
        let origin = if self.parallel { point - depth * self.forward } else { self.eye };
        (depth > 0.0 || !self.parallel).then(|| Ray::new(origin, point - origin))
    }

    /// An offset from a pixel's centre, drawn with the filter's own density. So a sample counts for one pixel alone.
    #[inline(always)]
    pub fn jitter<I: Isa>(&self, [u, v]: [F32s<I>; 2]) -> [F32s<I>; 2] {
        match self.filter {
            Filter::Box => [u - 0.5, v - 0.5],
            Filter::Smooth => {
                // The filter is (1 − r²/R²)³.
                let point = warp::around_z((1.0 - (1.0 - u).sqrt().sqrt()) * (SMOOTH_RADIUS * SMOOTH_RADIUS), v, u);
                [point.x, point.y]
            }
        }
    }

    /// The origin and unit direction of the ray `offset` from the centre of a pixel, through a random point of the
    /// aperture or else through its middle.
    #[inline(always)]
    pub fn ray<I: Isa>(
        &self,
        [x, y]: [F32s<I>; 2],
        offset: [F32s<I>; 2],
        random: Option<[F32s<I>; 2]>,
    ) -> [Vec3s<I>; 2] {
        let isa = x.isa();
        let (x, y) = (x + (0.5 - self.middle[0]) + offset[0], y + (0.5 - self.middle[1]) + offset[1]);
        let across = Vec3s::splat(isa, self.pixel[0]).mul_add(x, Vec3s::splat(isa, self.pixel[1]) * y);
        let (eye, forward) = (Vec3s::splat(isa, self.eye), Vec3s::splat(isa, self.forward));
        let (mut origin, mut direction) = if self.parallel { (eye + across, forward) } else { (eye, forward + across) };
        if let (Some(radii), Some(random)) = (self.radii, random) {
            let disc = warp::cosine_hemisphere(random);
            let shift = Vec3s::splat(isa, radii[0]).mul_add(disc.x, Vec3s::splat(isa, radii[1]) * disc.y);
            (origin, direction) = (origin + shift, shift.mul_add(isa.f32s(-1.0 / self.focus_distance), direction));
        }
        [origin, direction.normalized()]
    }
}
