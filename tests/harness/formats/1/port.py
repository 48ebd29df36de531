def run(data, scale, rng):
    x = scale * data.x
    noise = rng.normal(size=100).mean()
    return {"sum": x.sum(), "sd": x.std(), "levels": sorted(set(data.g)), "biased": x.var(ddof=0), "noise": noise}
