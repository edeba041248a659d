assay_folder(golden OPTIMISE 0 LINK assay_render assay_measure)
