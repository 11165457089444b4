"""The tuned numbers of training, stage by stage. One set serves all data.

Those of searching are in `model.rules`, and those that users may set in `data.settings`.
"""

from typing import NamedTuple


class Jitter(NamedTuple):
    """How far views stray: deviations as shares of a side, and of the angle in degrees."""

    shift: float = 0.0
    stretch: float = 0.0
    turn: float = 0.0


class Steering(NamedTuple):
    """How a correction and a score are learned from jittered views.

    Attributes:
        ridge, clutter: what is added to the views' covariance: a constant, and a share of the
            negatives'. With less, the regression learns the training objects by heart.
        undone, most_gain: they shrink the corrections, which are scaled until they undo this share
            of the views' errors, but by no more than that. Beyond 1, boxes swing.
        near: the most that a view is off, in all, which still counts as the object.
        cost: of the SVM.
    """

    ridge: float
    clutter: float
    undone: float
    most_gain: float
    near: float
    cost: float


class Screening:
    """Which boxes are slips, and which sizes are searched. Half the size is four times the work."""

    least_side, least_size, most_aspect = 3, 6, 200  # anything smaller or thinner is a slip
    sliver_side, sliver_aspect = 8, 5  # so is a lone box this thin, and so many times off the rest
    quorum = 5  # boxes that it takes to call one of them odd
    stray_share = 0.02  # of the boxes, or else one: the smallest may be given up for speed
    below_smallest, above_largest = 0.75, 8  # the margins of the range
    template_scale = 2  # how many times larger or smaller than its picture an object may be
    least_margin_size = 10  # pixels; no margin is added below this


class Sampling:
    """Caps on what is read. Higher ones learn from more, in more time and memory."""

    most_boxes = 5000  # of all classes
    boxes_per_class = (40, 600)  # the least and the most that this leaves each
    scenes = (3, 600)  # the least and the most images to mine
    strangers = 64  # scenes of other classes alone that one class mines, if it has no more itself
    scene_bytes = 500e6
    scene_area = 150_000  # in squares of the smallest object, which the work of a search follows
    resolution = 1.6  # the least that an object keeps, as a multiple of its size for voting
    surroundings = 1.6  # the side of a crop, in diagonals of its box
    tight_room = 0.03  # crops that reach less far beyond their objects are tight
    folds = 3
    ignored_share = 0.3  # of a box inside an ignored region, beyond which it is no negative
    hardest_share = 0.3  # of the negatives; the very hardest are often unlabelled objects


class Staging:
    """Made scenes. Harder ones teach more robustness, and blur the object's look."""

    most_boxes = 5  # a class with more has no need of them
    whole_crop = 0.7  # the share of each image that a box fills, if there is no background
    copies, per_scene = (72, 150), 3  # the least and the most objects, and how many to a scene
    copies_each = 40  # of each object, within those bounds
    size, margin, room = 56, 0.08, 1.1  # an object's pixels; its margin, and the scene's, in those
    pieces, strangers = 3, 24  # of objects in each scene; objects of other classes in all
    impostors, impostor_length = 2, (1.7, 2.6)  # in each scene; how much longer than the object
    covered_share = 0.5  # of the scenes, in which a piece lies on top
    clutter = (0.1, 0.9)  # the background's contrast, as a share of the object's
    contrast = (0.6, 1.15)  # an object's, as a share of its own


class Tracing:
    """Aligning and matching a template. More points are more exact, and slower."""

    most_pictures = 4  # of a class; more are examples of a kind, which no one picture matches
    coarsest_size, coarsest_side = 28, 10  # pixels, at the first level
    points, finest_points = 160, 608
    least_contrast, least_slope = 0.4, 0.08  # of a point: against the clearest, and in balance
    faintest = 0.3  # the clearest print in the middle counts as at least this of any edge
    inner_share = 0.35
    rarity, direction_sharpness = 1.0, 4.0  # how far rare directions are emphasised
    iterations = (12, 6)  # at the first level, and at the others
    span, tolerance, noise, outside = 1.5, 0.6, 0.4, 0.55  # see `kernels.align`
    # A picture without noise is a graphic, whose print recurs exactly or is another's.
    graphic_noise = 0.5
    # For each: the size beyond which levels only place the object, and what dissent costs.
    graphic, photograph = (130, 3.0), (100, 0.0)
    least_match = 0.3  # to go on to a finer level
    # The log odds are a share of the verifier's, and so much for a match above the even one.
    verifier_share, per_match, even_match = 0.55, 20.0, 0.63
    examiner_share = 0.3  # of the verifier's score; it learns made scenes by heart
    threshold = 0.5
    max_iou, max_inside = 0.5, 0.9  # nothing shows how objects overlap, so they may


class Disturbing:
    """Views in other light, or cut by a border. More hold up better, and trust colour less."""

    relit_share, cut_share = 0.4, 0.1
    lightness, balance = (
        (0.35, 1.3),
        0.1,
    )  # the range of its gain; the deviation of red's and blue's
    dim_edges = 0.6  # edges fade with the gain to this power
    deepest_cut = 0.4  # of a side


class Contrast:
    """The contrast floors suit objects of `full` contrast or more, and sink for fainter ones."""

    full, least_share = 130.0, 0.2
    sampled, room = 30, 1.2  # objects; the sides that are measured, in those of their boxes


class Aligning:
    """Working out each object's angle. More tries find more, at the cost of a slower fit."""

    angles = 36
    cells, cell_pixels = 10, 4.0  # of the window in which objects are compared
    window = 0.95  # the round window's width, in diagonals of the box
    lightness = 1.0  # its weight, against that of the gradients
    founders = 80  # objects that settle the class's look; the rest are matched to them
    starts, passes = 16, 6
    box_noise = 0.06  # the deviation of a drawn box's log aspect
    box_weight = 0.02  # the likeness that a box one such deviation off costs
    upright_bonus = 0.02  # likeness; an object is only turned for a clear gain
    upright_weight = 100.0  # against the boxes' evidence, of keeping upright objects at angle 0
    label_bonus = 0.1  # likeness; and turned against its label for a clearer one
    label_agreement = 0.75  # the share of objects that agree with consistent labels


class Planning:
    """Which plans are worth training. Looser tests try more, and each costs a training."""

    least_objects = 4  # to tell anything from
    least_turned = 0.12  # the share of objects that must differ in pose from the commonest
    least_gain = 1.25  # how many times as alike they must get once turned
    evident_gain, evident_likeness = 1.5, 0.2  # these speak for themselves, and earn
    head_start = 0.1  # this much held-out AP, which few objects measure poorly
    upright_degrees = 15.0  # within which two objects lie alike
    tilted_degrees = 5.0  # beyond which a labelled rectangle is turned on purpose
    quarter_share = 0.9  # of the likeness at any angle; if quarter turns give this, they will do
    varied_likeness = 0.25  # objects less alike than this are a kind, not copies of one thing
    shapeless_likeness = 0.07
    least_asymmetry = 0.05  # of the objects' likeness; with less, a turn or flip changes nothing
    turned_asymmetry = 0.11  # for a flip: aligned objects also agree by chance
    # The held-out AP by which a costlier plan must win. Turning costs most.
    handicap, turning_handicap, mirror_handicap = 0.05, 0.12, 0.02
    most_handicap = 0.2  # of the squared AP to beat: where a plan does badly, little is at risk
    trial_scenes, trial_objects = 50, 150  # either is enough to compare plans on
    border, steady_aspect = 2, 0.25  # pixels within which a box is cut; a log aspect's deviation
    aspect_gap = 0.7  # between log aspects, which always parts components
    aspect_range = 1.8  # of the log aspects that one component can span
    split_gain = 1.25  # how many times as alike the objects must get within components
    split_margin = 0.05  # and more, as any clustering gains a little
    posing_iou, posing_odds = 0.55, -3.0  # what a held-out detection needs to correct an object
    posing_shift = 0.15  # of its size; a correction that moves an object this far counts
    least_corrected = 0.1  # the share of objects that must change for another training
    bulge_ridge = 4.0  # box edges' worth of belief that an object is not lopsided
    least_component, most_components = 6, 3  # objects in one that is split off by its looks


class Posing:
    """The poses that are voted for. More of them fit more objects, and cost time in each search."""

    turning_size = 0.85  # of `object_size`, for a class that turns: its votes cost far more
    enlargement, least_size = 1.8, 18  # small objects are enlarged no more, except to this size
    trusted_size, turning_trust = 25, 0.7  # votes at a smaller size, or for angles, count for less
    short_side = 0.4  # of `object_size`: what a thin object keeps at least
    longest_side, most_bins = 160, 50  # of a voting pattern: its longer side, and its mean side
    longest_turning_side = 2.0  # in object sizes; a turning pattern is as wide as long
    most_aspects = (5, 3)  # without and with a scout; a turning component is steered to its aspect
    few_classes = 5  # up to which each level votes for two sizes
    tip_travel = 1.15  # bins that an object's end moves from one angle to the next
    angle_steps = (7.5, 15.0)  # the least and the most degrees


class Words:
    """The codebook. More words tell more apart, but each gets fewer examples and costs time."""

    least, per_class, most = 128, 32, 384
    views = 160  # of objects, shared among the classes
    descriptors_per_view, descriptors_per_word = 300, 50
    edge_share = 0.55  # of the bins on an object that hold an edge point
    min_strengths = (0.05, 0.9)
    contrast_floor = 14.0  # higher ignores more noise, and more faint edges
    whitening = 0.2  # each axis is scaled by its energy to the power of minus this
    constant = 0.7  # of a typical descriptor's length
    match_falloff = 4.0  # PRISM weighs a feature by the quality of its match


class Votes:
    """The first stage. More views and negatives give cleaner peaks from a slower fit."""

    views, views_per_object, views_per_orientation = 200, 8, 80
    off_centre = 0.3  # bins, at most, that a view lies off its bin's middle
    lean = 3.0  # degrees; the deviation of the views of an upright class that may lean
    surroundings = 3  # bins rendered around a view, for its descriptors
    rounds, negatives_per_round, negative_iou = 2, 1000, 0.3
    mining_floor = 0.6  # of the usual one
    depth = 3  # budgets' worth of peaks that mining learns from
    cost = 500  # all the objects together weigh this much in an SVM, and so do all the negatives
    even_share = 0.3  # of the max-margin votes, cast evenly: on easy data few words get any
    most_fitted = 400  # views that the word weights are fitted to
    offset_blur, pyramid_blurs = 0.5, (0.5, 1.5)  # bins
    pose_sharing = 0.7  # poses this far apart in log aspect still learn from each other
    overhang = 0.75  # bins beyond a turning object from which words still vote
    kept_mass = 0.83  # of the votes of a table of several orientations; fewer are cast sooner
    run_blur = (0.7, 1.0, 0.7)  # how much the votes beside one speak for keeping it
    least_share = 0.5  # lower proposes more second opinions on an object's angle
    least_gap = 0.5  # of the typical object's votes
    # How far the floor lies below each, in gaps: new objects get fewer votes than those learned.
    below_clutter, below_weakest = 0.45, 0.8
    share = 0.52  # of the verifier's margin, for a typical object's lead in votes
    qp_tolerance = 1e-2


class Gaussians:
    """The mixtures of "prism_gmm". Tighter ones place an object better, and miss more."""

    em_steps = 10
    least_spread, least_aspect_spread = 0.5, 0.5  # in bins, and in log aspect
    broad = 0.35  # spread, over the object's side, of the one that can vote against
    broad_share = 0.2  # of its word, which decides how freely the SVM uses that one
    ascent_steps, first_step = 6, 0.04


class Verifying:
    """The second stage. A finer window and more examples are more accurate, and slower."""

    cells, levels, context, shapeless_context = 10, 4, 0.12, 0.22
    # The pixels of a cell and of the leeway: usually, where local search does all the moving, and
    # for objects that have no more pixels to show.
    rendering, for_local_search, for_small = (5.0, 5.0), (5.0, 9.0), (4.0, 2.0)
    small_size = 32
    contrast_floor = 6.0
    views, views_per_object = 250, 8
    plenty = 300  # objects; fewer get twice the views, if they are symmetric or have look-alikes
    jitter = Jitter(0.018, 0.035, 2.0)
    lightness_weight, hue_weight = 0.5, 1.5  # in the kernel, where an orientation weighs 1
    rounds, first_negatives = 2, 300
    negatives_per_round, negatives_per_scene = (500, 1200), 8
    negative_iou, same_negative = 0.45, 0.6
    depth, proposals_per_object = 2, 4  # budgets of proposals that mining verifies, and more
    easy = -1.15  # negatives scoring less are forgotten between rounds
    # Each round of local search: its step, as a share of the side, and the score to go on.
    search_rounds = ((0.06, -1.4), (0.04, -0.9), (0.025, -0.6))
    scan_floor = -1.2
    per_size, usual = 0.65, 0.25  # of the margin, for each unit of log size below this quantile


class LookAlikes:
    """Taking unlabelled objects for look-alikes would teach the verifier to miss them."""

    least_odds, most_iou = -2.0, 0.1  # of a suspect, and its overlap with an object
    least_share = 0.5  # suspects for each object; rarer ones hardly matter
    views, views_each = 400, 32
    cells = 14  # of the verifier that is then trained
    examiner_share = 0.15  # its few axes hardly tell them apart
    least_auc = 0.85  # how well held-out ones must be told from the objects


class Machines:
    """The kernel machines of scouts and examiners."""

    sampled = 1200  # examples from which the projection is learned
    whitening = 0.25  # each axis is scaled by its energy to the power of minus this
    sharpness = 0.2  # the objects' mean squared distance from their mean


class Examining:
    """The second opinion. More landmarks and looks are more accurate and steadier, and slower."""

    views, views_per_object = (1200, 3000), 12
    jitter = Jitter(0.033, 0.055, 3.0)
    axes, landmarks, per_object = 64, (384, 640), 4
    steering = Steering(0.004, 0.0, 0.7, 3.0, 0.13, 100)
    share, floor, limit = 0.6, -0.9, 0.3
    steps, settled = 2, 0.015
    looks = (2, 3)  # for an upright class, and for one that turns
    probing = (0.035, 0.1, 0.8, 0.45)  # see `kernels.examine`


class Scouting:
    """The quick look between the stages. A deeper one finds more objects that get few votes."""

    cells, across = 8, (4, 24)  # across a square object; the least and the most
    context, contrast_floor = 1.4, 12.0  # the first as a multiple of the verifier's
    views, negatives, negative_iou = 1000, 1500, 0.35
    jitter = Jitter(0.08, 0.11, 7.0)  # wider catches worse proposals, and places all less well
    channel_weights = (1, 1, 1, 1, 0.3, 1, 4, 6)
    steering = Steering(0.004, 0.5, 0.9, 1.8, 0.36, 40)
    vote_share = 0.75  # of its margin, for a typical object's lead in votes
    limit = 2.5  # deviations of the jitter that one correction can undo
    # See `Scout`. Further looks would bring an upright object's proposals too close together.
    upright_looks, looks = ((-0.7, 0.4, 0.0),), ((-1.1, 0.25, 0.0), (-0.9, 0.14, 0.0))
    machine_looks = ((-1.1, 0.33, 0.0), (-0.8, 0.17, 0.85), (-0.6, 0.14, 0.85))
    axes, landmarks, byte_units = 48, 256, 40  # of the machine; the last to a weighted channel's 1
    machine_steering = Steering(0.004, 0.0, 0.8, 3.0, 0.36, 100)
    quarter_depth = 0.45  # so few angles make fewer false peaks
    likely = -0.1
    rounds, leniency = 2, 0.4  # of mining, and how much lower the floors lie for it


class Grading:
    """Calibration, and telling a failed class."""

    prior = (6.0, 0.5)  # the slope and offset of the log odds, until the data says more
    # An SVM's boundary is a good guess, so a few borderline boxes should hardly move the offset.
    prior_precision = (0.2, 15.0)
    least_slope, least_threshold = 0.5, 0.25
    blind_threshold = 0.7  # where nothing could be held out
    least_ap = 0.15  # below which a class learned next to nothing
