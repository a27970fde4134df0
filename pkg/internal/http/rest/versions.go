package rest

func (s *Server) versionRoutes() {}
