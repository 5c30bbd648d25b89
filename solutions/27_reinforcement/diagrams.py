from chalkgrad.authoring.diagrams import BLUE, GREY, ORANGE, arrow, box, diagram

with diagram(__file__, "episode", size=(7.5, 1.9), axes=False) as ax:
    states = [box(ax, (0.4 + 2 * t, 1.2), f"$s_{t}$", shape="circle") for t in range(3)]
    states.append(box(ax, (6.4, 1.2), "end", GREY))
    for t, (reward, share) in enumerate([(2, "1"), (0, "0.5"), (8, "0.25")]):
        arrow(ax, states[t], states[t + 1], f"$a_{t}$")
        ax.text(1.4 + 2 * t, 1.55, f"$r_{t} = {reward}$", ha="center", color=ORANGE)
        ax.text(1.4 + 2 * t, 0.4, f"${share} \\times {reward}$", ha="center")
        ax.text(0.4 + 2 * t, 0.4, "$+$" if t else "$G_0 =$", ha="center")
    ax.text(6.4, 0.4, "$= 4$", ha="center")
    ax.set(xlim=(0, 7), ylim=(0.2, 1.9))

with diagram(__file__, "backup", size=(7.5, 2.9), axes=False) as ax:
    root = box(ax, (2.4, 2.5), "$V(s)$")
    for a, x in enumerate([1.2, 3.6]):
        action = box(ax, (x, 1.4), f"$Q(s, {a})$", ORANGE, "square")
        arrow(ax, root, action)
        for offset in (-0.6, 0.6):
            arrow(ax, action, box(ax, (x + offset, 0.3), "$V(s')$"))
    ax.text(4.7, 1.95, "the policy picks an action,\nwith probability $\\pi(a \\mid s)$", va="center")
    ax.text(4.7, 0.85, "the world pays $R(s, a)$, and picks\n$s'$ with probability $P(s, a, s')$", va="center")
    arrow(ax, (-0.2, 0.3), (-0.2, 2.5), color=BLUE)
    ax.text(-0.4, 1.4, "values flow back", rotation=90, ha="center", va="center", color=BLUE)
    ax.set(xlim=(-0.6, 7.6), ylim=(0, 2.8))
