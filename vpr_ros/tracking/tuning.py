"""The chosen numbers of the decision, each with its unit and its reason. The fitted ones are in calibration.json.

A view is a frame that shows something new. Where a number is in novel views, each view counts by how much of it is
new, so the number means the same at any frame rate and speed.
"""

from typing import Final

# Mean normalization, in views.
MAP_MEAN_WEIGHT: Final = 20  # Of the map's mean at the start: one view must not become the mean.
LONGEST_MEMORY: Final = 60  # Long enough to hold no single place, and short enough to follow dusk.

# Observation model, in z-scores.
NEUTRAL: Final = 1.8  # Speaks neither for a place nor against it. It is low, since geometry has the last word.
UNVERIFIED_NEUTRAL: Final = 2.5  # For the teach run's own DTW, which no geometry checks.
SLOPE: Final = 1.75  # Log-likelihood for each unit above that.
MOST_AGAINST: Final = -4.0  # One hidden view must not end a path.
MOST_FOR: Final = 8.2  # Between two look-alikes, noise must not decide by making one fine score finer.
ALL_NEW: Final = 0.85  # One minus the cosine with the last view, from which a view counts in full.

# Motion model.
USUAL_REACH: Final = 5  # Keyframes a view, which covers three times the taught speed.
LONGEST_REACH: Final = 64  # Keyframes, after a gap in the stamps. It bounds the work for a view.
STAY: Final = 0.55  # The odds of no step against a step of one, at an overlap of a half.
STAY_GROWTH: Final = 5.4  # Their logarithm grows so with the overlap: a similar view is a short step.
FALLOFF: Final = 0.26  # The odds of each longer step against the one before.
PACE_SHARE: Final = 0.45  # Of the probability, for a step at the recent pace. It bridges dropped frames.
PACE_LEARNING: Final = 0.4  # The share by which each sure step corrects that pace.
TURN_BACK: Final = 0.2  # The probability of a change of direction, with allow_reverse.
ODOMETRY_SHARE: Final = 0.9  # Of the probability. The rest allows for slipping wheels.
ODOMETRY_ERROR: Final = 0.1  # As a share of the distance driven.

# DTW, in probabilities at each view.
JUMP: Final = 0.015  # Of a new path, while nothing is known of where the robot was.
LEAVE: Final = 0.003  # Of leaving the route.
RETURN: Final = 0.02  # Of coming back to it.
START_ON_ROUTE: Final = 0.5  # At the first view.
HINT_TRUST: Final = 0.98  # That an initial pose is right.
CROSS_GAP: Final = 0.35  # A factor: a gap in the map is often a stretch that the robot cannot skip.
BEAM: Final = 32  # Keyframes that are carried on. It bounds the work for a view.
NEGLIGIBLE: Final = 5e-5  # A probability that is not worth carrying on.

# Continuity.
TELEPORT: Final = 1e-5  # The factor on JUMP right after a lock, unless a cut or a blind spell gives it a cause.
LONGEST_DOUBT: Final = 8.0  # Novel views for which a lock is remembered as one. A detour is longer.
USUAL_SHORTFALL: Final = 0.07  # The share of inliers by which two stretches of one drive often differ.
CLEAR_SHORTFALL: Final = 0.1  # A further share, which only other goods or other light take away.
LOCK_MEMORY: Final = 100.0  # Novel views after which the last lock's inliers count half. The light may have changed.
NEARBY_SHARE: Final = 0.5  # Of the new paths, which begin within reach of a lock that was lost.
PACE: Final = 0.8  # Of the map's slack, by which that reach grows with each novel view: twice the taught way.
FARTHEST_REACH: Final = 128  # Keyframes. Beyond it, the last lock says little.
CUT: Final = 0.5  # A share of the usual overlap, which driving seldom takes away.
CUT_FADING: Final = 0.7  # For each view: the views right after a cut are suspect too.

# Verification.
SAME_PLACE: Final = 4  # Keyframes to either side whose probability counts for the best one.
LEAST_INLIERS: Final = 0.075  # A share that chance seldom gives. With more, a lock may go on though the DTW doubts it.
THOROUGH_RIVALS: Final = 5  # Fitted before a lock. The best score may miss one, such as a person who sways.
TWINS: Final = 0.85  # The ratio of two places' inliers from which no image can tell them apart.
GOOD_FIT: Final = 0.3  # The share of inliers from which that ratio means anything.
HALF_LIFE: Final = 4.0  # Novel views, of a hypothesis's means. Most look-alikes are shorter.
RECENT: Final = 1.5  # Likewise, of the means that notice when the robot leaves the route.
CLEAR_ADVANTAGE: Final = 1.0  # The logarithm of the ratio of a place's inliers to its rival's. More proves no more.
CLEAR_POINT_ADVANTAGE: Final = 1.5  # Likewise for points, which look-alikes share fewer of.
PROMISING_ADVANTAGE: Final = 0.1  # The recent one from which points are fitted. Off the route, few views have it.
CHANGED: Final = 3.0  # A learned appearance's inliers over the recorded one's, from which the place has changed.
CHANCE_INLIERS: Final = 0.01  # The share that unrelated images have. It keeps the logarithms finite.
LONGEST_RUN: Final = 40.0  # Novel views. More prove no more.
LONGEST_STALL: Final = 3.0  # Novel views, likewise.
LONGEST_SEARCH: Final = 60.0  # Novel views, likewise.

# Which views are routine, so that the last one's geometry and background stand in.
CONVINCING: Final = 5.0  # The least z-score.
STEADY: Final = 0.75  # The least share of the hypothesis's usual z-score.
CHECK_PERIOD: Final = 4  # Views. The last of them is verified anyway, well before a wrong answer would be false.
RETRIEVAL_PERIOD: Final = 16  # Views. Somewhere else may fit better still.

# State, in confidences.
LOCK: Final = 0.994  # Starts tracking, also after a doubtful view. A false lock would last, so it takes more.
HOLD: Final = 0.98  # Goes on tracking.
REMEMBER: Final = 0.9  # Says nothing, but keeps the lock through a doubtful stretch.
GUESS: Final = 0.5  # Names a keyframe.
STARTING: Final = 10.0  # Novel views after which a search that has found nothing is called lost.
