export interface ReplayRequests {}

export interface ReplayPushes {}
