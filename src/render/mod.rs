//! The path tracer. A picture's bits depend on the scene and its seed alone: not on the threads, the instruction set,
//! the crop, or where the render was stopped and taken up again.

mod arrivals;
mod bounce;
mod cutaway;
mod denoise;
mod film;
mod framing;
mod integrator;
mod lens;
mod long;
mod roulette;
mod schedule;
mod shard;
mod survey;
mod wave;

pub use denoise::Denoiser;
pub use film::Film;
pub use long::{INTEGRATOR_VERSION, Job, Merged, Plan, merge};
pub use schedule::Progress;
pub use shard::Shard;
pub use wave::Sample;

use glam::Vec3;

use crate::Result;
use crate::accel::{BinaryTree, Engine, Leaf, Tracer, WideTree};
use crate::geometry::Triangle;
use crate::picture::Picture;
use crate::probe::{PathId, Probe};
use crate::scene::{Camera, Crop, Scene, Settings};
use crate::shading::{Cells, Coats, Headings, Lights, Surfaces};
use film::Layout;
use integrator::{Integrate, Reach};
use lens::Lens;
use wave::{WAVE, Wave};

/// Renders a scene with the default leaf test, on all of rayon's threads.
pub fn render(scene: &Scene) -> Result<Picture> {
    Ok(Renderer::new(scene, &Engine::default())?.render())
}

/// A scene that is ready to be rendered.
pub struct Renderer {
    tracer: Tracer,
    surfaces: Surfaces,
    lights: Lights,
    cells: Cells,
    headings: Headings,
    coats: &'static Coats,
    camera: Camera,
    lens: Lens,
    settings: Settings,
    layout: Layout,
}

/// What the tree of a [`Renderer`] is filled from, whatever its leaf test.
pub(crate) struct Geometry {
    wide: WideTree,
    triangles: Vec<Triangle>,
}

impl Renderer {
    /// Checks the scene, builds the tree, and surveys the light.
    pub fn new(scene: &Scene, engine: &Engine) -> Result<Self> {
        Self::with_geometry(scene, engine).map(|(renderer, _)| renderer)
    }

    /// Also gives what [`set_leaf`](Self::set_leaf) needs.
    pub(crate) fn with_geometry(scene: &Scene, engine: &Engine) -> Result<(Self, Geometry)> {
        scene.validate()?;
        let mut triangles: Vec<Triangle> = Vec::with_capacity(scene.triangle_count());
        triangles.extend(scene.triangles());
        let binary = BinaryTree::new(&triangles, engine.isa.width())?;
        let the_rest = || {
            let surfaces = Surfaces::new(scene);
            (Lights::new(scene, &surfaces), surfaces, Coats::shared(), framing::complete(scene))
        };
        let (wide, (mut lights, mut surfaces, coats, camera)) = rayon::join(|| WideTree::new(binary), the_rest);
        // The survey always uses the default leaf test, so that another one meets the same random choices.
        let surveyor = Engine { isa: engine.isa, ..Engine::default() };
        let mut tracer = Tracer::around(&wide, &triangles, &surveyor, &surfaces.marks())?;
        let (lens, layout) = (Lens::new(&camera, &scene.settings), Layout::new(&scene.settings));
        let cut_away = cutaway::find(scene, &triangles, &surfaces, &tracer, &lens);
        if !cut_away.is_empty() {
            surfaces.leave_out(&cut_away);
            drop(tracer);
            tracer = Tracer::around(&wide, &triangles, &surveyor, &surfaces.marks())?;
            let glows = |&triangle: &u32| scene.materials[surfaces.material(triangle)].emission.value != Vec3::ZERO;
            if cut_away.iter().any(glows) {
                lights = Lights::new(scene, &surfaces);
            }
        }
        let geometry = Geometry { wide, triangles };
        let (cells, headings, settings) = (Cells::default(), Headings::default(), scene.settings.clone());
        let mut renderer = Self { tracer, surfaces, lights, cells, headings, coats, camera, lens, settings, layout };
        renderer.survey();
        if !engine.leaf.is_default() {
            renderer.set_leaf(&geometry, &engine.leaf)?;
        }
        Ok((renderer, geometry))
    }

    /// Fills the tree again for another leaf test, and keeps all else.
    pub(crate) fn set_leaf(&mut self, geometry: &Geometry, leaf: &Leaf) -> Result<()> {
        let engine = Engine { leaf: leaf.clone(), isa: self.tracer.engine().isa };
        self.tracer = Tracer::around(&geometry.wide, &geometry.triangles, &engine, &self.surfaces.marks())?;
        Ok(())
    }

    /// The tree, for rays of your own.
    pub fn tracer(&self) -> &Tracer {
        &self.tracer
    }

    /// The scene's camera, with all that was left to automatic framing filled in.
    pub fn camera(&self) -> Camera {
        self.camera
    }

    /// The scene's settings.
    pub fn settings(&self) -> &Settings {
        &self.settings
    }

    /// The pixels that are rendered: the crop, or else the whole picture.
    pub fn region(&self) -> Crop {
        self.layout.region
    }

    /// Renders the whole picture.
    pub fn render(&self) -> Picture {
        let mut film = self.film();
        self.expose(&mut film, self.settings.samples, &());
        self.develop(&film)
    }

    /// A film with no samples, for [`expose`](Self::expose).
    pub fn film(&self) -> Film {
        self.film_of(Shard::WHOLE)
    }

    fn film_of(&self, shard: Shard) -> Film {
        let mut film = Film::new(self.layout.with_shard(shard));
        self.trace_centres(&mut film);
        film
    }

    /// The picture so far, with its passes.
    pub fn develop(&self, film: &Film) -> Picture {
        let mut picture = film.layout.blank();
        film.develop_into(&mut picture);
        picture
    }

    /// Traces the given paths on this thread, in the order given, while `probe` watches. Each gives the very sample
    /// that it gives in a render.
    pub fn trace_paths(&self, paths: &[PathId], mut probe: Option<&mut dyn Probe>) -> Vec<Sample> {
        let mut wave = Wave::new(paths.len().min(WAVE));
        let mut samples = Vec::with_capacity(paths.len());
        for ids in paths.chunks(WAVE) {
            ids.clone_into(&mut wave.ids);
            self.integrate(&mut wave, Reach::WholePaths, probe.as_deref_mut());
            samples.extend(&wave.samples);
        }
        samples
    }

    fn integrate<'p>(&self, wave: &mut Wave, reach: Reach, probe: Option<&mut (dyn Probe + 'p)>) {
        self.tracer.engine().isa.dispatch(Integrate { renderer: self, wave, reach, probe });
    }

    fn records_surfaces(&self) -> bool {
        self.layout.records_surfaces()
    }
}
