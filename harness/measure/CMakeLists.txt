assay_folder(measure LINK assay_analysis assay_route)
