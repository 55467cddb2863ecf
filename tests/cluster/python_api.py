import graphfarm as gf


def place_of(space):
    option, value = space.cluster.kubectl_command[1:]
    return gf.Cluster(space.name, **{option.removeprefix("--"): value})
