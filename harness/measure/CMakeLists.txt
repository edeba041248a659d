# Inside a latency it only passes arguments on.
assay_folder(measure OPTIMISE 1 LINK assay_render assay_route)
