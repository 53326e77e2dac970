{{JSON (index .objects .Index)}}
