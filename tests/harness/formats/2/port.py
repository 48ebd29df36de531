def run(data, scale, weights, rng):
    x = scale * data.x * weights.sum()
    noise = rng.normal(size=100).mean()
    return {"sum": x.sum(), "sd": x.std(), "levels": sorted(set(data.g)), "biased": x.var(ddof=0), "noise": noise}
