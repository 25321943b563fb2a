"""Poses as the denoiser sees them: the hips' place, and a few numbers for each part of the body.

Those are principal components of where the bones point, so the joints' places are linear in them.
"""

from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np

from ...arrays import Array, X, Y, cross, norm, principal_axes, to_xy, to_xyz, unit
from ...body import stance
from ...body.body import Body
from ...body.parts import PIECES, assign_pieces, list_finger_joints
from ...clips.frames import Frames
from ...learn.products import product
from ...motion import quat
from ...motion.skeleton import Motion

COMPONENTS = {"hips": 5, "spine": 5, "head": 4, "arm.L": 11, "arm.R": 11, "leg.L": 12, "leg.R": 12}  # at most
# Metres, for a body of adult size.
SHORTEST_LEVER = 0.1
TWIST_LEVER = 0.08
FINGER_LEVER = 0.01
HIPS_UNIT = 0.12
USUAL_SPREAD = 0.08  # of a component, which is then 1 in the code
LEAST_SPREAD = 0.005
ASKEW = np.radians(20)  # the spread of a body's facing about a track that was guessed
RIDGE = 1e-3


class ReferenceTrack(NamedTuple):
    """A root on the floor, about which poses are coded."""

    places: Array
    headings: Array


class WorldPoses(NamedTuple):
    """Poses in the world, over a floor at zero."""

    hips: Array  # (..., 3)
    facing: Array  # unwrapped
    pointers: Array  # (..., 2 * joints, 3): a unit vector along each bone, and one across it

    @staticmethod
    def of(body: Body, motion: Motion) -> "WorldPoses":
        pointers = quat.rotate(motion.rotations[:, :, None], _resting_pointers(body)).reshape(len(motion), -1, 3)
        facing = np.unwrap(stance.measure_headings(motion.positions, body.roles))
        return WorldPoses(body.hips(motion.positions), facing, pointers.astype(np.float32))


@dataclass(frozen=True, eq=False)
class PartCode:
    body: Body
    mean: Array  # of the columns, which are the hips and then the pointers
    encoder: Array  # (columns, channels)
    decoder: Array  # (channels, columns)
    pieces: Array  # of each channel, as indices into PIECES
    readout: Array  # (channels, 3 * points): the soles and then the landmarks, for a body of adult size

    @staticmethod
    def fit(body: Body, frames: Frames, rng: np.random.Generator) -> "PartCode":
        nowhere = np.zeros(len(frames))
        motion = body.pose(*frames.to_world(nowhere, ASKEW * rng.standard_normal(len(frames))))
        motion = motion.translate(to_xyz(HIPS_UNIT * body.scale * (rng.standard_normal((len(frames), 2)) @ [1, 1j])))
        columns = _flatten_poses(WorldPoses.of(body, motion), ReferenceTrack(nowhere, nowhere))
        mean = columns.mean(axis=0)
        encoder, decoder, pieces = _fit_components(body, columns - mean)
        codes = product(columns - mean, encoder)
        soles = body.soles(motion).reshape(len(motion), -1, 3)
        points = np.concatenate([soles, motion.positions[:, body.landmarks]], axis=1).reshape(len(motion), -1)
        points = ((points - points.mean(axis=0)) / body.scale).astype(np.float32)
        gram = product(codes.T, codes) + RIDGE * len(codes) * np.eye(len(pieces))
        return PartCode(body, mean, encoder, decoder, pieces, np.linalg.solve(gram, product(codes.T, points)))

    def __len__(self) -> int:
        return len(self.pieces)

    def channels(self, pieces: Array) -> Array:
        """Spreads a value for each of PIECES, along the last axis, to one for each channel."""
        return pieces[..., self.pieces.astype(np.int64)]

    def encode(self, poses: WorldPoses, track: ReferenceTrack) -> Array:
        columns = _flatten_poses(poses, track) - self.mean
        return product(columns.reshape(-1, len(self.mean)), self.encoder).reshape(*columns.shape[:-1], -1)

    def residual(self, poses: WorldPoses, track: ReferenceTrack) -> Array:
        """The (frames, columns) residual that the codes leave out of one window's poses."""
        columns = _flatten_poses(poses, track) - self.mean
        return columns - product(product(columns, self.encoder), self.decoder)

    def decode(self, codes: Array, lost: Array | float = 0.0) -> tuple[Array, Array]:
        """Decodes to (frames, joints, 4) rotations and the hips, in the track's space."""
        vectors = (self.mean + product(codes, self.decoder) + lost).reshape(len(codes), -1, 3).astype(float)
        rotations = quat.look_rotation(vectors[:, 2::2], vectors[:, 1::2])
        return quat.multiply(rotations, self._from_pointers), vectors[:, 0]

    @cached_property
    def _from_pointers(self) -> Array:
        along, across = _resting_pointers(self.body).swapaxes(0, 1)
        return quat.inverse(quat.look_rotation(across, along))


def _bones(body: Body) -> Array:
    """The vector from each joint to its furthest child, or else to its tip, at rest."""
    skeleton = body.skeleton
    bones = skeleton.tips - skeleton.rest
    for joint, children in enumerate(skeleton.children):
        if children:
            bones[joint] = skeleton.offsets[children[norm(skeleton.offsets[children]).argmax()]]
    return bones


def _resting_pointers(body: Body) -> Array:
    along = unit(_bones(body))
    along[norm(along) < 0.5] = X
    across = unit(cross(along, np.where(np.abs(along[:, :1]) < np.abs(along[:, 1:2]), X, Y)))
    # A leg turns mostly about Y, which leaves a pointer along Y alone and so needs no component.
    across = np.where(np.abs(along[:, 1:2]) < 0.5, unit(Y - along * along[:, 1:2]), across)
    return np.stack([along, across], axis=1)


def _flatten_poses(poses: WorldPoses, track: ReferenceTrack) -> Array:
    hips = to_xyz(to_xy(poses.hips) - track.places, poses.hips[..., 2])
    vectors = np.concatenate([hips[..., None, :], poses.pointers], axis=-2, dtype=np.float32)
    cosine, sine = (each(track.headings)[..., None].astype(np.float32) for each in (np.cos, np.sin))
    x, y = vectors[..., 0], vectors[..., 1]
    vectors[..., 0], vectors[..., 1] = cosine * x + sine * y, cosine * y - sine * x
    return vectors.reshape(*vectors.shape[:-2], -1)


def _fit_components(body: Body, centred: Array) -> tuple[Array, Array, Array]:
    """The encoder, the decoder and each channel's piece. Spreads are evened only by half, so the wide still lead."""
    levers = np.maximum(norm(_bones(body)) / body.scale, SHORTEST_LEVER)
    levers = np.c_[levers, np.full(len(levers), TWIST_LEVER)]
    levers[list_finger_joints(body) + body.skeleton.chain_to(body.top)[:-1]] = FINGER_LEVER
    levers = np.r_[np.ones(3), np.repeat(levers.ravel(), 3)]
    owners = np.r_[np.full(3, -1), np.repeat(assign_pieces(body), 6)]
    axes, units, pieces = [np.eye(3, len(levers))], [np.full(3, HIPS_UNIT * body.scale)], [0, 0, 0]
    for piece in np.unique(owners[3:]).tolist():
        own = owners == piece
        weighted = (centred[:, own] * levers[own]).astype(np.float32)
        found = principal_axes(weighted, COMPONENTS[PIECES[piece]]).astype(np.float32)
        axes.append(np.zeros((len(found), len(levers))))
        axes[-1][:, own] = found
        units.append(np.sqrt(USUAL_SPREAD * np.maximum(product(weighted, found.T).std(axis=0), LEAST_SPREAD)))
        pieces += [piece] * len(found)
    basis, unit_sizes = np.concatenate(axes), np.concatenate(units)[:, None]
    return (basis * levers / unit_sizes).T.astype(np.float32), basis / levers * unit_sizes, np.array(pieces)
