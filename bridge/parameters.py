"""The thresholds that the executor and the tools work by. Every record holds them.

Lengths are in metres, angles in radians, forces in newtons, torques in newton metres and times in seconds.
"""

from dataclasses import asdict, dataclass
from math import radians
from typing import Any


@dataclass(frozen=True)
class Execution:
    start_tolerance: float = 0.01  # between a trajectory's start and the arm
    arrived: float = 0.002  # on every joint
    check_step: float = 0.008  # of joint travel between the rows that are checked before a motion
    check_slack: float = 0.001  # smoothing moves a trajectory this far off its path
    stream_step: float = 0.05  # that any joint may be sent on between two streamed set points
    braking_step: float = 0.004  # that the robot moves between the checks of a tracked stream's braking path
    trailing: float = 0.05  # by which a joint may trail a tracked stream's set point,
    trailing_time: float = 0.15  # plus its travel in this many seconds
    back_out_rows: int = 20  # of those, that the arm may go back after an impact
    back_out_tries: int = 3
    back_out_speed: float = 0.05  # m/s
    finger_step: float = 0.008  # of width between the checks of a finger motion
    finger_slack: float = 0.002
    finger_padding: float = 0.005  # that empty fingers keep from what was seen as they open, if they have as much
    finger_relief: float = 0.004  # of width by which the fingers go back from what they met
    finger_timeout: float = 7.0  # the slowest full stroke takes 4.3 s
    contact_zone: float = 0.15  # round a motion's goal, in which its allowed collisions hold
    fresh_for: float = 2.0  # after which the tools look again before they plan
    unseen_speed: float = 0.25  # m/s of the TCP in space that no camera has seen: ISO 10218's reduced speed
    known_room: float = 0.06  # round where the hand has been, which needs no camera


@dataclass(frozen=True)
class Monitoring:
    sigmas: float = 5.0  # of a departure from the cameras' fit, before it is believed
    least_tilt: float = radians(0.4)  # of the table in an image
    least_rise: float = 0.001
    likely_warp: float = radians(0.7)  # a tilt of the table that warped depth often gives
    max_warp: float = radians(1.5)  # and one that it never does
    max_scale_error: float = 0.06  # beyond this, depth is refused and not corrected
    max_table_correction: float = 0.015  # a plane further from the configured table may be something else
    height_step: float = 0.08  # a wrist camera that has risen or sunk this far shows more
    arm_step: float = 0.2  # and so does an arm that has moved this far
    max_arm_sightings: int = 3
    same_width: float = 0.0003  # of the fingers, for them to be where they were in a wrist camera's image
    max_finger_widths: int = 12
    wide_view: float = 0.35  # from the table; a wrist camera that is nearer may see nothing but a mat
    noisier: float = 1.25  # times a camera's usual noise, from which a look is judged by its own
    base_radius: float = 0.12  # within which the robot stands still


@dataclass(frozen=True)
class Feeling:
    zeroing: float = 0.02  # over which the sensor is averaged before a search for contact
    noise_multiple: float = 3.0  # standard deviations of one sample's noise below which nothing counts as a touch
    pressing: float = 4.0  # from the expected reading, beyond which a hand that may touch something does
    max_drift: float = 10.0  # that is put down to drift, if the hand was free when it came to rest
    pressing_torque: float = 0.3
    cleared: float = 0.005  # of travel that touches nothing, after which the hand is taken to be free
    unweighed_mass: float = 2.0  # kilograms allowed for in an object that has not been weighed yet
    lightest_mass: float = 0.1  # kilograms; an object that seems lighter may still stand on its support
    peak_acceleration: float = 9.0  # m/s^2 at the TCP
    speed_per_newton: float = 0.002  # m/s. The arm is stiff, so force overshoots by about 1 N for each mm/s.
    search_speeds: tuple[float, float] = (0.015, 0.05)


@dataclass(frozen=True)
class Yielding:
    damping: float = 2500.0  # N s/m: stable against 50 N/mm with 60 ms of delay
    strain: float = 5.0  # of sideways force from which the hand gives way
    speed: float = 0.004  # m/s, where the backend cannot stream
    stream_speed: float = 0.015
    reach: float = 0.006
    tries: int = 4
    longest: float = 1.5


@dataclass(frozen=True)
class Holding:
    force: float = 80.0
    light_force: float = 30.0  # a hard grip rolls a light object over, or squeezes it out
    slight_bite: float = 0.016  # of the pads over an object, below which it may
    densest: float = 7800.0  # kg/m^3 that an object is taken to have before it is weighed: steel's
    force_per_kilogram: float = 160.0  # holds at a friction of 0.4 and 1 g, with a margin of six for twisting
    friction: float = 0.4  # the least that is counted on
    contact_radius: float = 0.005  # at which a pad's friction resists a turn
    margin: float = 1.3  # on the grip that would only just hold
    gentlest: float = 0.15  # the least share of its acceleration that the arm keeps for a weak grip
    slip: float = 0.003  # by which the fingers may close on an object before it counts as slipped
    gone: float = 0.25  # the share of its width below which an object has left the fingers
    released: float = 0.003  # wider than an object, at which the fingers no longer hold it
    squeezed: float = 0.008  # narrower than it was seen, from which an object may be soft
    deformed: float = 0.02  # and from which its shape in the fingers is not the one that it will have
    nearly_touching: float = 0.012  # wider than what is seen between them, below which the pads may hold it
    jamming_travel: float = 0.0005  # sideways, from which open fingers may have jammed an object between them
    jamming_depth: float = 0.006  # behind the fingertips that the object must reach
    stands_within: float = 0.01  # of a surface, a loose object may stand on it
    shifted: float = 0.1  # the share of its points seen through, from which an object has moved in the fingers
    left_behind: float = 0.6  # and from which it has not come along
    telling_travel: float = 0.02  # after which the cameras can tell the two apart
    unseen_reach: float = 0.15  # beyond the pads that an unseen object is taken to extend, unless air is seen
    fringe: float = 0.03  # round an object, within which specks are its own flying pixels
    stick_width: float = 0.12  # what is longer than any object but narrower than this may still be loose
    tolerance: float = 0.002  # between the width that was asked for and the one reached


@dataclass(frozen=True)
class Lifting:
    attempts: int = 3
    height: float = 0.07
    brush: float = 0.006  # by which an object's rough box may overlap what stood beside it
    ways: int = 2  # that are tried, if something is met overhead
    weighing: float = 0.04
    settling: float = 0.0006  # by which the fingers close while they lift, if the object turns
    give: float = 0.0009  # or if it may slip
    creep: float = 0.0004  # of further closing that tells a slip
    wide: float = 0.04  # from which a grip that gives twice as much has slipped, and has not just lain flat
    watching: float = 0.25  # in this long
    swung: float = radians(12)  # a turn in the fingers from which another grip is tried
    hanging: float = 0.008  # above what it stood on, from which a swung object is clear of it
    trailing: float = 0.015  # lower than it should now reach, a surface that adjoins it may bear it
    further: tuple[float, ...] = (0.09, 0.045, 0.02)  # that it is then raised, if there is room
    shift: float = 0.003  # that its surface may be from where it is expected
    astray: float = 0.2  # the share of a surface that is not where it should be, from which it has moved otherwise
    other_points: int = 40  # seen near it and not its own, from which it may have been mistaken for a neighbour
    misjudged: float = 0.012  # between the centre of mass that was assumed and the one that is felt
    tight: float = 0.004  # of room round the hand, below which an object that it brushed may be wider than it seemed
    firmer: float = 2.0  # times the force, after a slip
    nearby: float = 0.2  # round the grasp, in which points may belong to the object
    at_the_object: float = 0.06  # from the grasp, within which a contact is a miss and not a collision
    return_speed: float = 0.05  # m/s
    unswinging_speed: float = 0.07  # at which a swung object is put back, and turns back between the pads
    rolled: float = 0.15  # from its mark, within which an object is looked for after a miss
    withdrawal: tuple[float, float] = (0.02, 0.1)  # after a miss


@dataclass(frozen=True)
class Upending:
    flattest: float = 4.2  # a box's width over its height, beyond which the fingertips slip before it balances
    spare: float = 0.008  # by which it must then be narrower than the open fingers
    opening: float = 0.03  # the fingertips stand apart along the edge, so that the box does not swing
    insets: tuple[float, ...] = (0.007, 0.009, 0.012)  # from the edge, at each try: edges are round
    looking_distance: float = 0.11
    hover: float = 0.01
    touch: float = 5.0
    press: float = 32.0  # the less it is beside the box's weight, the more the fingertips rely on friction
    last_press: float = 8.0
    slack: float = 0.3  # the share of that force below which the fingertips only press, until the base may slide
    speed: float = 0.018  # m/s round the pivot
    smoothing: float = 0.4  # the weight of each new reading of force
    sliding: tuple[float, float] = (radians(30), radians(60))  # between these the box's base begins to slide
    most_lean: float = radians(35)  # up to which the hand turns with the box, so that the fingertips lie flat on it
    lean: float = radians(12)  # that is left of that at the end, when they are near the table
    leaning_speed: float = 0.8  # rad/s
    past_balance: float = radians(16)
    lost: float = 0.012  # nearer to the pivot than they began, at which the fingertips have slipped off
    lowest: float = 0.0065  # of the fingertips above the table
    patience: float = 3.0  # radians' worth of time
    letting_down: float = 0.04  # m/s
    room: float = 0.03


@dataclass(frozen=True)
class Placing:
    hovers: tuple[float, ...] = (0.06, 0.025, 0.012)
    search_from: float = 0.007  # above the expected landing
    search_to: float = 0.025  # and below it
    leeways: tuple[float, ...] = (0.012, 0.005, 0.0025)  # of room that the search needs, or it could end in the air
    landing_speed: float = 0.035  # m/s
    touch: float = 2.5
    touch_per_kilogram: float = 2.0
    expected_within: float = 0.003  # of the expected height, a touch needs no further proof
    probe: float = 0.003  # by which the hand rises to see whether a touch goes away
    pressing_on: tuple[float, ...] = (4.0, 8.0, 12.0)  # more than a touch, as an object that lands on one end lies down
    borne_share: float = 0.4  # of the touch that must go then
    repeats_within: float = 0.001  # or of the touch before, which drift does not repeat
    misjudged: float = 0.012  # under the table, at which a point shows that the landed object has another shape
    searches: int = 3
    groove: float = 0.007  # deep, at most, that an object may bridge
    snug_goals: int = 8
    snug: float = 0.004  # between the object's own points and others, where its box does not fit
    rounded_foot: float = 0.012  # above its base, below which a side that no camera sees may turn inwards
    long: float = 0.09  # a small turn in the fingers hardly moves the middle of a shorter object
    very_long: float = 0.15
    sideways: float = radians(15)  # between the fingers and the object's vertical
    releases: tuple[float, ...] = (0.016, 0.008, 0.004)  # wider than the object, if there is room
    steepest: float = 0.5  # the least upward part of a surface's normal
    withdrawal: float = 0.06  # of the fingertips beyond the object
    least_withdrawal: float = 0.01
    off_centre: float = 0.006
    off_centre_noise: float = 0.002  # the most that is added to that for the cameras' noise
    moved: float = 0.08  # the share of its points seen through, from which an object is not where it was let go
    settling: float = 0.5  # that an object which has moved is given to come to rest
    waits: int = 3  # of that length, at most
    still: float = 0.0035  # that it may seem to move from one look to the next
    same_height: float = 0.004  # within which its top is as high as when it was picked: it has rolled, and not fallen
    alike: float = 0.25  # the share of its points that may then be missing, and of those seen there that may be new
    leaning: float = radians(25)  # at most, if a low object cannot be set down level
    righting: float = radians(8)  # an object that landed on an edge of its base tips this far to stand flat


@dataclass(frozen=True)
class Dropping:
    viewing_heights: tuple[float, ...] = (0.12, 0.18, 0.25, 0.35)  # of the object above the spot
    headroom: float = 0.15  # above the longest fall, up to which the way down may begin
    room: float = 0.008  # round the object and the hand where it does
    hand_room: float = 0.003  # and round the hand where it ends
    fewest_points: int = 20  # that must be seen of the object where it fell
    off_centre: float = 0.05  # that it may lie from the spot, or half its length if that is more
    perched: float = 0.02  # higher than its diagonal, at which its top shows that it has caught on something


@dataclass(frozen=True)
class Drawers:
    front: tuple[float, float] = (0.03, 0.08)  # up and along from a handle, within which its drawer's front is sought
    depth: float = 0.05  # behind the handle, likewise
    handle: tuple[float, float, float] = (0.025, 0.025, 0.025)  # from the mark, within which a handle is measured
    thickness: float = 0.014  # behind its outermost point, that counts as the handle
    half_width: float = 0.25  # of a drawer, at most
    pitches: tuple[float, ...] = tuple(radians(angle) for angle in (0, 12, 24, 36, 50, 65))  # of the fingers, down
    yaws: tuple[float, ...] = tuple(radians(angle) for angle in (0, 25, -25, 50, -50))  # from square to the front
    best_pitch: float = radians(36)  # for pushing
    steepest_pinch: float = radians(25)  # with the jaw upright
    bite: float = 0.009  # of the fingertips past the handle's middle
    spare: float = 0.022  # wider than the handle that the fingers come in: its underside is unseen
    gap: float = 0.006  # that closed fingertips keep from it as they come
    standoff: float = 0.045
    press: float = 10.0  # on top of a handle that is drawn out by friction
    landing_speed: float = 0.02  # m/s
    dragging: float = 1.5  # what that costs, against 1 for a radian aslant
    shortfall: float = 60.0  # and each metre of the slide for which the hand seems to have no room


@dataclass(frozen=True)
class Pinching:
    force: float = 20.0
    standoff: float = 0.035  # back along the fingers, where the straight approach begins
    retreat: float = 0.05
    square: float = radians(25)  # depth noise can tilt a small face's normal this far from level or upright
    bites: tuple[float, ...] = (0.012, 0.007)  # of a control's side that the pads cover, if there is room
    clearances: tuple[float, ...] = (0.016, 0.008)  # wider than the control that the fingers come in
    face_radius: float = 0.06
    closing_speed: float = 0.05  # m/s
    gentle_speed: float = 0.025  # of fingers that close while the hand gives way
    gentle_damping: float = 1200.0  # N s/m: one finger is much softer than the arm
    overloads: int = 3  # in a row, that end a turn or a slide
    feeling: float = 0.02  # over which the wrench is averaged
    # Before the surface, beyond its uncertainty, at which a slow push begins: further, if noise stands in the way.
    press_gaps: tuple[float, ...] = (0.004, 0.009, 0.015)
    press_stroke: float = 0.025


@dataclass(frozen=True)
class Sliding:
    first_leg: float = 0.008  # legs grow as the guide's direction becomes known
    longest_leg: float = 0.08
    speed_per_newton: float = 0.003  # m/s; at an end stop, force overshoots in proportion to speed
    max_speed: float = 0.1
    grip_per_newton: float = 1.3
    done: float = 5e-5
    ahead: float = 0.004  # of the hand, within which a surface may be what stopped it
    visible: float = 0.008  # the shortest slide that the cameras can confirm
    stayed: float = 0.4  # the share of telling points that speak against a slide, from which the fingers slipped


@dataclass(frozen=True)
class Turning:
    step: float = radians(20)
    done: float = 0.003
    rate: float = 1.5  # rad/s, where the arm can stream
    acceleration: float = 15.0  # rad/s^2
    overshoot: float = 1.1  # times the limit, at which a streamed turn halts to feel the torque at rest
    least: float = radians(3)  # between two such halts
    stroke: float = radians(175)  # the most that is turned with one grip
    grip_per_torque: float = 130.0  # a 20 mm knob then slips at one and a half times the limit


@dataclass(frozen=True)
class Inserting:
    hover: float = 0.02  # above the rim, where free travel ends
    clear_of_rim: float = 0.005  # and where the push begins
    seated: float = 0.004  # the base may stop this far above home, which is as well as its end is known
    overshoot: float = 0.008
    rim_width: float = 0.006
    downward: float = -0.9  # the upward part of an approach below which the fingertips come down on the rim
    shallowest: float = 0.006
    peck: float = 0.002  # that the object is raised between pushes
    release: float = 0.01  # wider than the object that the fingers open
    speed: float = 0.1  # m/s between pushes
    droops: tuple[float, ...] = (0.0, radians(7), radians(14), radians(21))  # of a loose object in a side


@dataclass(frozen=True)
class Routing:
    level: float = radians(2)  # of tilt that keep_level allows
    corner: float = 0.1  # of joint travel that a waypoint's rounded corner may take
    rises: tuple[float, ...] = (0.0, 0.05, 0.12, 0.2, 0.3)  # above the higher end, at which a detour may pass


@dataclass(frozen=True)
class Orienting:
    askew: float = radians(20)  # between a grip and a face, up to which it is that face that is set down
    tolerance: float = radians(3)
    noise: float = radians(6)  # a turn that depth can feign
    askew_enough: float = radians(2.5)  # to set it down again, which leaves room for the cameras' error
    regrasps: int = 3
    leans: tuple[float, ...] = (radians(45), radians(60), radians(30), radians(80))  # of a new grip, from the vertical
    quarter_turn: float = radians(115)  # an object that must tip further than this goes by way of its side


@dataclass(frozen=True)
class Guiding:
    creep: float = 0.008  # m/s at which a guide is first felt out
    speed_per_metre: float = 0.9  # m/s gained for each metre that it has been followed
    acceleration: float = 0.3  # m/s^2
    braking: float = 0.05  # and before the end, so that the hand can give way as the arm catches up
    easy_load: float = 5.0  # across the way, from which the hand slows
    hard_load: float = 16.0  # and at which it all but stands
    side_load: float = 28.0  # at which it gives up
    spacing: float = 0.001  # between the positions that the guide is fitted to
    scatter: float = 0.0006  # of those about the guide
    direction_doubt: float = 0.25  # one standard deviation of the first guess at its direction
    smoothing: float = 0.3  # share of each new wrench sample
    dwell: float = 0.12  # for which an end stop must bear the force
    stalled: float = 3.0  # without progress, after which it gives up


@dataclass(frozen=True)
class Swinging:
    speed: float = 0.06  # m/s
    turning_speed: float = 0.45  # rad/s
    speed_per_newton: float = 0.0006  # m/s, towards an end stop: a door that meets its frame is as stiff as the arm
    curvature_doubt: float = 6.0  # per metre: one standard deviation before anything is felt
    known_doubt: float = 0.5  # and for a new grip, once the hinge has been felt
    good_enough: float = radians(3)  # beyond which it looks closer, and swings again
    radii: tuple[float, float] = (0.04, 1.2)  # from the hinge to the handle
    telling_arc: float = 0.04  # after which the hinge is known well enough to plan by
    telling_angle: float = radians(14)
    straight: float = 0.09  # of travel without a bend, after which there is no hinge
    fixed: float = 0.006  # of travel, within which a stop means that it did not move
    tolerance: float = radians(5)
    grip: float = 50.0
    grips: int = 4
    panel_radius: float = 0.08  # round the handle, in which its door is looked for
    proud: tuple[float, float] = (0.005, 0.08)  # that a handle stands off its door
    flat: float = 0.003  # within which points lie on the door
    leans: tuple[float, ...] = (0.0, radians(30), radians(55), radians(90))  # of the fingers, from square to the door
    looking_distance: float = 0.08


@dataclass(frozen=True)
class Pushing:
    tolerance: float = 0.004  # at which it stops correcting
    accepted: float = 0.007  # which leaves 3 mm for the cameras' error
    strokes: int = 8
    longest_stroke: float = 0.16
    speed: float = 0.06  # m/s
    run_ups: tuple[float, ...] = (0.012, 0.025, 0.04)
    berth: float = 0.005  # that the fingers keep from the object as they come down: depth loses its edges
    heights: tuple[float, float] = (0.004, 0.012)  # of the fingertips above the surface
    leans: tuple[float, ...] = (radians(20), radians(12), radians(40), 0.0, radians(60))  # of the fingers, forwards
    spread: float = 0.55  # the fingers' share of the object's breadth
    looking_distance: float = 0.13
    coarse: float = 0.005  # the tolerance of its points, from which it is looked at closely first
    tipped: float = 0.012  # change in its height
    whole: float = 0.8  # the share of its first outline that must be seen again


@dataclass(frozen=True)
class Wiping:
    tolerance: float = 2.0
    hover: float = 0.02
    search: float = 0.025  # past where the surface should be
    landing_speed: float = 0.012  # m/s
    speed: float = 0.04
    acceleration: float = 0.05  # m/s^2
    response: float = 0.08  # the force loop's time constant
    dampings: tuple[float, float] = (60.0, 8000.0)  # N s/m
    slope_length: float = 0.003  # the least over which the surface's slope is learnt
    slope_time: float = 0.35
    averaging: float = 0.1  # over which the force is judged
    zeroing: float = 0.2
    settling: float = 4.0  # the longest wait for the force to come right
    off_surface: float = 0.03  # from the plane of the path, at which the surface is lost
    friction: float = 1.5  # the most that the guard allows for


@dataclass(frozen=True)
class Pouring:
    tilt: float = radians(125)
    least_tilt: float = radians(105)  # that empties a vessel with straight sides
    step: float = radians(12.5)  # between the tilts that are planned
    rate: float = 0.4  # rad/s
    nudge: float = radians(6.5)  # over and back, to pour a part
    nudge_time: float = 0.55
    settling: float = 0.25  # after each, over which it is weighed
    creep: float = radians(1)  # further over for the next, if little came
    haste: float = 0.06  # and this share of the tilt past level: what clings so long also stops soon
    righting_rate: float = 1.0
    draining: float = 1.0
    room: float = 0.008  # round the vessel and the hand
    highest_lip: float = 0.07  # above the other's rim, once it lies level
    set_back: float = 0.5  # of the other's radius: what is poured flies on
    least_opening: float = 0.8  # as a share of the held vessel's
    weighing: float = 1.0
    rim_grip: float = 2.0  # times the grip that flat faces would need: a round wall touches the pads on a line
    sag: float = radians(12)  # by which the vessel may turn in the fingers all the same
    weighing_error: float = 0.05  # kilograms, in the weight that a grasp felt
    trickle: float = 0.015  # kilograms beyond the sensor's limit, from which something has flowed
    drift: float = 0.0022  # kilograms a second that a wrist sensor's zero may wander
    share: float = 0.1  # of the mass, within which a pour is right
    missing: float = 0.7  # or this share of the sensor's limit
    rounds: int = 3
    plans: int = 3


EXECUTION, FEELING, YIELDING, HOLDING = Execution(), Feeling(), Yielding(), Holding()
LIFTING, PLACING, INSERTING = Lifting(), Placing(), Inserting()
MONITORING = Monitoring()
PINCHING, SLIDING, TURNING = Pinching(), Sliding(), Turning()
ROUTING, ORIENTING, GUIDING = Routing(), Orienting(), Guiding()
SWINGING, PUSHING, WIPING, POURING = Swinging(), Pushing(), Wiping(), Pouring()
UPENDING = Upending()
DROPPING, DRAWERS = Dropping(), Drawers()


def for_the_record() -> dict[str, dict[str, Any]]:
    return {name.lower(): asdict(value) for name, value in globals().items() if name.isupper()}
