//! Every shown mesh in world space. Each primitive is read once, and all its copies go into one [`Mesh`].

use std::collections::btree_map::{BTreeMap, Entry};
use std::sync::Arc;

use glam::{DAffine3, DMat3, Mat3A, Mat4};

use super::data::Document;
use super::fault::{Checked, fault, with};
use super::nodes::{Instances, Placed};
use super::primitive::{self, Pose, Shape};
use super::schema::{self, Whole};
use crate::formats::{check_room, tangents};
use crate::limits::{MAX_COORDINATE, MAX_TRIANGLES};
use crate::scene::{Material, Mesh};

/// The joints of each skin, which many meshes may share.
type Skins = BTreeMap<Whole, Checked<Arc<[Mat4]>>>;

/// A mesh in one pose, and the places where it appears.
pub(super) struct Group<'a> {
    pub shapes: Vec<Shape<'a>>,
    pub mesh: usize,
    triangle_count: usize,
    pose: Pose<'a>,
    instances: Vec<Instances<'a>>,
}

/// Finds what is to be drawn, and refuses too much of it before any is read.
pub(super) fn plan<'a>(document: &'a Document, nodes: &[Placed]) -> Checked<Vec<Group<'a>>> {
    let root = document.root;
    let (mut groups, mut triangles) = (BTreeMap::<_, Group>::new(), 0usize);
    let mut skins = Skins::new();
    for (index, placed) in nodes.iter().enumerate().filter(|(_, placed)| placed.is_shown()) {
        with("nodes", &root.nodes, Whole(index), |node| {
            // A scale of zero is how exporters hide things.
            let Some(mesh) = node.mesh.filter(|_| placed.world.matrix3 != DMat3::ZERO) else { return Ok(()) };
            let key = (mesh, node.skin, node.weights.as_ref().map(|_| index));
            let group = match groups.entry(key) {
                Entry::Occupied(known) => known.into_mut(),
                Entry::Vacant(new) => new.insert(Group::new(document, mesh, node, nodes, &mut skins)?),
            };
            // Joints alone place a skinned mesh.
            let world = if group.pose.joints.is_empty() { placed.world } else { DAffine3::IDENTITY };
            let instances = Instances::new(document, node, world)?;
            triangles = triangles.saturating_add(instances.count.saturating_mul(group.triangle_count));
            group.instances.push(instances);
            if triangles > MAX_TRIANGLES {
                return Err(fault(format!("it takes the scene past the limit of {MAX_TRIANGLES} triangles")));
            }
            Ok(())
        })?;
    }
    check_room(triangles).map_err(|message| fault(message).under("nodes"))?;
    Ok(groups.into_values().filter(|group| group.instances.iter().any(|instances| instances.count > 0)).collect())
}

impl<'a> Group<'a> {
    fn new(
        document: &'a Document,
        mesh: Whole,
        node: &'a schema::Node,
        nodes: &[Placed],
        skins: &mut Skins,
    ) -> Checked<Self> {
        let root = document.root;
        let (shapes, weights) = with("meshes", &root.meshes, mesh, |json| {
            let mut shapes = Vec::new();
            for primitive in &json.primitives {
                primitive.material.map(|index| with("materials", &root.materials, index, Ok)).transpose()?;
                shapes.extend(Shape::new(document, primitive)?);
            }
            Ok((shapes, &json.weights))
        })?;
        let skin = node.skin.filter(|_| shapes.iter().any(|shape| shape.json.attributes.contains_key("JOINTS_0")));
        let joints = |skin| skins.entry(skin).or_insert_with(|| primitive::joints(document, skin, nodes)).clone();
        let joints = skin.map(joints).transpose()?.unwrap_or_default();
        let pose = Pose { morph_weights: node.weights.as_ref().unwrap_or(weights), joints };
        let triangle_count = shapes.iter().map(|shape| shape.triangle_count).sum();
        Ok(Self { shapes, mesh: mesh.0, triangle_count, pose, instances: Vec::new() })
    }

    /// All the copies of one of the group's shapes.
    pub fn build(&self, shape: &Shape, json: &schema::Material, material: &Material) -> Checked<Mesh> {
        let mut mesh = shape.read(&self.pose, json.second_set()).map_err(|fault| fault.at("meshes", self.mesh))?;
        if json.is_opaque() {
            mesh.colors.iter_mut().for_each(|color| color.w = 1.0);
        }
        tangents::generate(&mut mesh, material);
        let transforms = self.instances.iter().flat_map(Instances::transforms);
        let mut transforms = transforms.filter(|transform| transform.matrix3 != Mat3A::ZERO);
        let Some(first) = transforms.next() else { return Ok(Mesh::default()) };
        let mut transforms = transforms.peekable();
        let original = transforms.peek().map(|_| mesh.clone()).unwrap_or_default();
        mesh.transform(first);
        transforms.for_each(|transform| mesh.append(original.clone().transformed(transform)));
        if mesh.reaches_too_far() {
            return Err(fault(format!("it reaches past the limit of ±{MAX_COORDINATE:e}")).at("meshes", self.mesh));
        }
        Ok(mesh)
    }
}
