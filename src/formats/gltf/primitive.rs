//! One primitive as a mesh, in the pose that the file stores: morphed by its weights and bent by its joints.

use std::sync::Arc;

use glam::{Mat3, Mat4, Vec2, Vec3, Vec4};

use super::accessor::Accessor;
use super::data::Document;
use super::fault::{Checked, fault, with};
use super::nodes::Placed;
use super::schema::{Primitive, Whole};
use crate::scene::Mesh;

const TRIANGLES: usize = 4;
const STRIP: usize = 5;
const FAN: usize = 6;

/// A primitive whose size is known, and of which nothing has been read yet.
pub(super) struct Shape<'a> {
    pub json: &'a Primitive,
    pub triangle_count: usize,
    document: &'a Document<'a>,
    mode: usize,
    positions: Accessor<'a>,
    indices: Option<Accessor<'a>>,
}

/// What deforms a mesh.
pub(super) struct Pose<'a> {
    pub morph_weights: &'a [f32],
    /// From the mesh's space to the world, for each joint. Empty without a skin.
    pub joints: Arc<[Mat4]>,
}

impl<'a> Shape<'a> {
    /// Gives `None` for points and lines, which have no surface.
    pub fn new(document: &'a Document, json: &'a Primitive) -> Checked<Option<Self>> {
        let Some(positions) = document.attribute(&json.attributes, "POSITION", 3..=3, 0)? else { return Ok(None) };
        let indices = json.indices.map(|indices| document.accessor(indices, 1..=1)).transpose()?;
        let (corners, mode) =
            (indices.as_ref().unwrap_or(&positions).count, json.mode.map_or(TRIANGLES, |mode| mode.0));
        let triangle_count = match mode {
            ..TRIANGLES => 0,
            TRIANGLES => corners / 3,
            STRIP | FAN => corners.saturating_sub(2),
            _ => return Err(fault(format!("{mode} is not a primitive mode"))),
        };
        Ok((triangle_count > 0).then_some(Self { json, triangle_count, document, mode, positions, indices }))
    }

    /// Reads the mesh. `TEXCOORD_{second_set}` becomes its second set of texture coordinates.
    pub fn read(&self, pose: &Pose, second_set: usize) -> Checked<Mesh> {
        let mut triangles = self.triangles()?;
        let vertices = used_vertices(&mut triangles, self.positions.count);
        let flipped = |[u, v]: [f32; 2]| Vec2::new(u, 1.0 - v);
        let mut mesh = Mesh {
            positions: gather(Some(&self.positions), &vertices, Vec3::from),
            normals: gather(self.attribute("NORMAL", 3)?.as_ref(), &vertices, Vec3::from),
            uvs: gather(self.attribute("TEXCOORD_0", 2)?.as_ref(), &vertices, flipped),
            second_uvs: gather(self.attribute(&format!("TEXCOORD_{second_set}"), 2)?.as_ref(), &vertices, flipped),
            colors: gather(self.attribute("COLOR_0", 3)?.map(Accessor::normalized).as_ref(), &vertices, |color| {
                Vec4::from(color.map(|part: f32| if part > 0.0 { part.min(1.0) } else { 0.0 }))
            }),
            triangles,
            ..Mesh::default()
        };
        if !mesh.normals.is_empty() {
            // glTF's bitangent already points up the picture, which is along our +v.
            mesh.tangents = gather(self.attribute("TANGENT", 3)?.as_ref(), &vertices, Vec4::from);
        }
        self.morph(&mut mesh, &vertices, pose.morph_weights)?;
        if !pose.joints.is_empty() {
            self.skin(&mut mesh, &vertices, &pose.joints)?;
        }
        Ok(mesh)
    }

    fn attribute(&self, name: &str, least_width: usize) -> Checked<Option<Accessor<'a>>> {
        self.document.attribute(&self.json.attributes, name, least_width..=4, self.positions.count)
    }

    fn triangles(&self) -> Checked<Vec<[u32; 3]>> {
        let count = self.positions.count.min(u32::MAX as usize);
        let mut triangles = Vec::with_capacity(self.triangle_count);
        for at in 0..self.triangle_count {
            let corners = match self.mode {
                STRIP => [at, at + 1 + at % 2, at + 2 - at % 2],
                FAN => [at + 1, at + 2, 0],
                _ => [3 * at, 3 * at + 1, 3 * at + 2],
            };
            let [a, b, c] = self.indices.as_ref().map_or(corners, |list| corners.map(|corner| list.index(corner)));
            if a.max(b).max(c) >= count {
                return Err(fault(format!("a triangle uses vertex {}, but there are only {count}", a.max(b).max(c))));
            }
            // Strips are joined by repeating a vertex.
            if self.mode != STRIP || (a != b && b != c && c != a) {
                triangles.push([a as u32, b as u32, c as u32]);
            }
        }
        Ok(triangles)
    }

    fn morph(&self, mesh: &mut Mesh, vertices: &[u32], weights: &[f32]) -> Checked<()> {
        for (target, &weight) in self.json.targets.iter().zip(weights).filter(|(_, weight)| **weight != 0.0) {
            let shifts = |name| {
                let list = self.document.attribute(target, name, 3..=3, self.positions.count)?;
                Ok(gather(list.as_ref(), vertices, |shift| weight * Vec3::from(shift)))
            };
            mesh.positions.iter_mut().zip(shifts("POSITION")?).for_each(|(position, shift)| *position += shift);
            mesh.normals.iter_mut().zip(shifts("NORMAL")?).for_each(|(normal, shift)| *normal += shift);
            mesh.tangents.iter_mut().zip(shifts("TANGENT")?).for_each(|(tangent, shift)| *tangent += shift.extend(0.0));
        }
        Ok(())
    }

    fn skin(&self, mesh: &mut Mesh, vertices: &[u32], joints: &[Mat4]) -> Checked<()> {
        let mut sets = Vec::new();
        while let Some(indices) = self.attribute(&format!("JOINTS_{}", sets.len()), 4)?
            && let Some(weights) = self.attribute(&format!("WEIGHTS_{}", sets.len()), 4)?
        {
            sets.push((indices, weights.normalized()));
        }
        let mut mirrored = 0;
        for (at, &vertex) in vertices.iter().enumerate() {
            let (mut blend, mut total) = (Mat4::ZERO, 0.0);
            for (indices, weights) in &sets {
                let pulls = indices.get::<4>(vertex as usize).into_iter().zip(weights.get::<4>(vertex as usize));
                for (joint, weight) in pulls.filter(|&(_, weight)| weight > 0.0) {
                    let missing = || fault(format!("a vertex uses joint {joint}, but its skin has {}", joints.len()));
                    blend += *joints.get(joint as usize).ok_or_else(missing)? * weight;
                    total += weight;
                }
            }
            let blend = if total > 0.0 { blend / total } else { joints[0] };
            let linear = Mat3::from_mat4(blend);
            let handedness = linear.determinant().signum();
            mirrored += usize::from(handedness < 0.0);
            mesh.positions[at] = blend.transform_point3(mesh.positions[at]);
            if let Some(normal) = mesh.normals.get_mut(at) {
                *normal = (linear.inverse().transpose() * *normal).normalize_or_zero();
            }
            if let Some(tangent) = mesh.tangents.get_mut(at) {
                *tangent = (linear * tangent.truncate()).normalize_or_zero().extend(tangent.w * handedness);
            }
        }
        if 2 * mirrored > vertices.len() {
            mesh.triangles.iter_mut().for_each(|corners| corners.swap(1, 2));
        }
        Ok(())
    }
}

/// The matrices of a skin's joints.
pub(super) fn joints(document: &Document, skin: Whole, nodes: &[Placed]) -> Checked<Arc<[Mat4]>> {
    with("skins", &document.root.skins, skin, |skin| {
        let binds = skin.inverse_bind_matrices.map(|index| document.accessor(index, 16..=16)).transpose()?;
        if binds.as_ref().is_some_and(|binds| binds.count < skin.joints.len()) {
            return Err(fault("it has fewer inverse bind matrices than joints"));
        }
        let matrix = |(at, &joint)| {
            let bind = binds.as_ref().map_or(Mat4::IDENTITY, |binds| Mat4::from_cols_array(&binds.get(at)));
            with("nodes", nodes, joint, |node| Ok((node.world * bind.as_dmat4()).as_mat4()))
        };
        skin.joints.iter().enumerate().map(matrix).collect()
    })
}

/// The vertices to read. Many primitives may share one long list, and then each takes only its own, renumbered.
fn used_vertices(triangles: &mut [[u32; 3]], count: usize) -> Vec<u32> {
    let corners = triangles.as_flattened_mut();
    if count <= corners.len() {
        return (0..count as u32).collect();
    }
    let mut used = corners.to_vec();
    used.sort_unstable();
    used.dedup();
    corners.iter_mut().for_each(|corner| *corner = used.partition_point(|vertex| vertex < corner) as u32);
    used
}

fn gather<T, const N: usize>(list: Option<&Accessor>, vertices: &[u32], convert: impl Fn([f32; N]) -> T) -> Vec<T> {
    list.map(|list| vertices.iter().map(|&vertex| convert(list.get(vertex as usize))).collect()).unwrap_or_default()
}
