//! The node tree: where each node stands, and whether it is shown.

use glam::{Affine3A, DAffine3, DMat4, DQuat, DVec4, Vec3, Vec4};

use super::accessor::Accessor;
use super::data::Document;
use super::fault::{Checked, fault, with};
use super::schema::{Node, Root, Whole};
use crate::limits::{MAX_COORDINATE, MAX_NODE_DEPTH};

/// A node's place in the world. In `f64`, so that large offsets which cancel down the tree leave no error.
#[derive(Clone, Copy, Default)]
pub(super) struct Placed {
    pub world: DAffine3,
    depth: usize,
    in_scene: bool,
    hidden: bool,
}

impl Placed {
    pub fn is_shown(&self) -> bool {
        self.in_scene && !self.hidden
    }
}

/// Places every node, since a skin's joints may lie outside the scene. A file without scenes shows them all.
pub(super) fn place(root: &Root) -> Checked<Vec<Placed>> {
    let mut placed = vec![Placed { in_scene: root.scenes.is_empty(), ..Placed::default() }; root.nodes.len()];
    let index_of = |node: Whole| with("nodes", &root.nodes, node, |_| Ok(node.0));
    if !root.scenes.is_empty() {
        with("scenes", &root.scenes, root.scene, |scene| {
            scene.nodes.iter().try_for_each(|&node| index_of(node).map(|node| placed[node].in_scene = true))
        })
        .map_err(|fault| fault.under("scene"))?;
    }
    let mut has_parent = vec![false; root.nodes.len()];
    for (index, node) in root.nodes.iter().enumerate() {
        for &child in &node.children {
            let child = index_of(child).map_err(|fault| fault.at("nodes", index))?;
            if std::mem::replace(&mut has_parent[child], true) {
                return Err(fault(format!("its child nodes[{child}] already has a parent")).at("nodes", index));
            }
        }
    }
    let tops = (0..root.nodes.len()).filter(|&index| !has_parent[index]);
    let mut waiting: Vec<_> = tops.map(|index| (index, Placed::default())).collect();
    while let Some((index, parent)) = waiting.pop() {
        if parent.depth == MAX_NODE_DEPTH {
            return Err(fault(format!("it lies deeper than the limit of {MAX_NODE_DEPTH} levels")).at("nodes", index));
        }
        let node = &root.nodes[index];
        placed[index] = Placed {
            world: parent.world * local(node),
            depth: parent.depth + 1,
            in_scene: parent.in_scene || placed[index].in_scene,
            hidden: parent.hidden || node.extensions.visibility.visible == Some(false),
        };
        let reach = placed[index].world.to_cols_array().map(f64::abs);
        if !reach.iter().all(|&number| number <= MAX_COORDINATE.into()) {
            return Err(fault(format!("it is moved or scaled past the limit of {MAX_COORDINATE:e}")).at("nodes", index));
        }
        waiting.extend(node.children.iter().map(|child| (child.0, placed[index])));
    }
    match placed.iter().position(|node| node.depth == 0) {
        Some(index) => Err(fault("it or one of its ancestors is its own ancestor").at("nodes", index)),
        None => Ok(placed),
    }
}

fn local(node: &Node) -> DAffine3 {
    let parts = || compose(node.scale.unwrap_or([1.0; 3]), node.rotation.unwrap_or_default(), node.translation);
    node.matrix.map_or_else(parts, |matrix| DAffine3::from_mat4(DMat4::from_cols_array(&matrix)))
}

fn compose(scale: [f64; 3], rotation: [f64; 4], translation: [f64; 3]) -> DAffine3 {
    let rotation = DQuat::from_vec4(DVec4::from(rotation).normalize_or(DVec4::W));
    DAffine3::from_scale_rotation_translation(scale.into(), rotation, translation.into())
}

/// The copies of a node's mesh: one, unless `EXT_mesh_gpu_instancing` lists more.
pub(super) struct Instances<'a> {
    pub count: usize,
    world: DAffine3,
    scale: Option<Accessor<'a>>,
    rotation: Option<Accessor<'a>>,
    translation: Option<Accessor<'a>>,
}

impl<'a> Instances<'a> {
    pub fn new(document: &'a Document, node: &Node, world: DAffine3) -> Checked<Self> {
        let attributes = &node.extensions.instancing.attributes;
        let count = attributes.values().next().map_or(Ok(1), |&first| Ok(document.accessor(first, 1..=16)?.count))?;
        let read = |name, width| document.attribute(attributes, name, width..=width, count);
        let (scale, rotation, translation) = (read("SCALE", 3)?, read("ROTATION", 4)?, read("TRANSLATION", 3)?);
        Ok(Self { count, world, scale, rotation, translation })
    }

    pub fn transforms(&self) -> impl Iterator<Item = Affine3A> {
        (0..self.count).map(|index| {
            let scale = self.scale.as_ref().map_or(Vec3::ONE, |list| list.get(index).into());
            let rotation = self.rotation.as_ref().map_or(Vec4::W, |list| list.get(index).into());
            let translation = self.translation.as_ref().map_or(Vec3::ZERO, |list| list.get(index).into());
            let own = compose(scale.as_dvec3().into(), rotation.as_dvec4().into(), translation.as_dvec3().into());
            (self.world * own).as_affine3a()
        })
    }
}
