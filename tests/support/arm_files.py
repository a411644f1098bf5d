"""A six-axis arm with a spherical wrist and two sliding fingers, as a user would describe it in URDF."""

# Each link: its joint's axis, how far that lies along the link before, and its own length and radius.
LINKS = (
    ("0 0 1", 0.1, 0.15, 0.06),
    ("0 1 0", 0.15, 0.42, 0.045),
    ("0 1 0", 0.42, 0.15, 0.04),
    ("0 0 1", 0.15, 0.27, 0.035),
    ("0 1 0", 0.27, 0.07, 0.035),
    ("0 0 1", 0.07, 0.03, 0.03),
)


def link(name, geometry, at="0 0 0"):
    return f'<link name="{name}"><collision><origin xyz="{at}"/><geometry>{geometry}</geometry></collision></link>'


def joint(name, kind, parent, at, axis="0 0 1", lower=-3.0, upper=3.0, more=""):
    return (
        f'<joint name="{name}_joint" type="{kind}"><parent link="{parent}"/><child link="{name}"/><origin xyz="{at}"/>'
        f'<axis xyz="{axis}"/><limit lower="{lower}" upper="{upper}" effort="100" velocity="2.5"/>{more}</joint>'
    )


def tube(name, length, radius):
    return link(name, f'<cylinder length="{length}" radius="{radius}"/>', f"0 0 {length / 2}")


def urdf(hand=True):
    parts = [tube("link0", 0.1, 0.08)]
    for index, (axis, along, length, radius) in enumerate(LINKS, 1):
        parts.append(tube(f"link{index}", length, radius))
        parts.append(joint(f"link{index}", "revolute", f"link{index - 1}", f"0 0 {along}", axis))
    if hand:
        parts.append(link("palm", '<box size="0.12 0.04 0.06"/>', "0 0 0.03"))
        parts.append(joint("palm", "fixed", "link6", "0 0 0.03"))
        for name, side, more in (("left", 1, ""), ("right", -1, '<mimic joint="left_joint"/>')):
            parts.append(link(name, '<box size="0.01 0.02 0.07"/>', f"{side * 0.005} 0 0.035"))
            parts.append(joint(name, "prismatic", "palm", "0 0 0.06", f"{side} 0 0", 0, 0.045, more))
    return '<?xml version="1.0"?>\n<robot name="ours">\n' + "\n".join(parts) + "\n</robot>\n"
