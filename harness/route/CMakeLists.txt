assay_folder(route LINK assay_suite assay_hub)
