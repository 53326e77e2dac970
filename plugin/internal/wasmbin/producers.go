package wasmbin

import (
	"bytes"
	"strings"
)

// Producers returns the tools, with their versions, that the custom section "producers"
// says have made a module. It returns none if there is no such section, or a malformed one.
func Producers(binary []byte) (tools []string) {
	if !bytes.HasPrefix(binary, []byte(header)) {
		return nil
	}
	for file := (reader{data: binary, at: len(header)}); file.more(); {
		id, section := file.byte(), reader{data: file.sized()}
		if id != sectionCustom || section.name() != "producers" {
			continue
		}
		section.each(func() {
			field := section.name()
			section.each(func() {
				if name, version := section.name(), section.name(); field == "processed-by" {
					tools = append(tools, strings.TrimSpace(name+" "+version))
				}
			})
		})
		if section.end() != nil {
			return nil
		}
	}
	return tools
}
